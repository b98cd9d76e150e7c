// The table of kernels that find fixed unknowns and measure a solution's accuracy on the GPU.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/cuda/maxima_driver.cuh"
#include "kernels/krylov/accuracy.hpp"
#include "kernels/krylov/probe.hpp"
#include "kernels/sparse/fixed_unknowns.hpp"
#include "kernels/sparse/penalties.hpp"
#include "kernels/sparse/row_sizes.hpp"

namespace strake::detail::cuda {

STRAKE_WIDE_SCALARS(STRAKE_FIND_MAXIMA, FindSizeRange)
STRAKE_ALL_SCALARS(STRAKE_FIND_MAXIMA, FindPositiveCouplings)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, ChooseRowWeights)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, ScaleRows)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, AddMagnitudes)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, SumEmptyRows)
STRAKE_WIDE_SCALARS(STRAKE_FIND_MAXIMA, FindFirstEmptyRow)

STRAKE_ALL_SCALARS(STRAKE_FIND_MAXIMA, FindFixedCandidates)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillDiagonalScaling)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, IndicateEmptyRows)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, MarkFixedRows)
STRAKE_ALL_SCALARS(STRAKE_FIND_MAXIMA, WeighFixedCouplings)
STRAKE_ALL_SCALARS(STRAKE_FIND_MAXIMA, FindNeglectedTerms)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, RuleOutCoupledRows)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, DecoupleFixed)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, RelaxFixedRows)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, InvertFixedRows)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, SubstituteIntoFixedRows)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, ZeroFixedRows)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, ZeroFixedModes)

STRAKE_ALL_SCALARS(STRAKE_FIND_MAXIMA, FindFieldMaxima)
STRAKE_ALL_SCALARS(STRAKE_FIND_MAXIMA, BoundError)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, SampleRowSums)
STRAKE_ALL_SCALARS(STRAKE_FIND_MAXIMA, FindOscillation)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, SumResidualNorms)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, SumRowNorms)

}  // namespace strake::detail::cuda
