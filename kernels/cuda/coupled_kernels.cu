// The table of the kernels for coupled systems on the GPU.
#include "kernels/coupled/auxiliary_spaces.hpp"
#include "kernels/coupled/constant_mode.hpp"
#include "kernels/coupled/elimination.hpp"
#include "kernels/coupled/pressure_weights.hpp"
#include "kernels/coupled/scattered_cells.hpp"
#include "kernels/coupled/structure.hpp"
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/sparse/index_sets.hpp"
#include "kernels/vector/accumulate.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail::cuda {

STRAKE_FOR_EACH(MarkLabelled)
STRAKE_FOR_EACH(MarkNonnegative)
STRAKE_FOR_EACH(ListMembers)
STRAKE_FOR_EACH(NumberMembers)
STRAKE_FOR_EACH(FillProgression<Index>)
STRAKE_FOR_EACH(FillProgression<Count>)
STRAKE_FOR_EACH(Gather<Mark>)
STRAKE_FOR_EACH_ENTRY(MarkEntries<IsInSubmatrix>)
STRAKE_FOR_EACH(TakeSubmatrixColumns)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, TakeSubmatrixValues)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, ScaleBlockRows)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Accumulate)

STRAKE_ALL_SCALARS(STRAKE_REDUCE, ClassifyRows)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, LabelConstraints)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, IndicatePrimalRows)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, JoinLoneRows)
STRAKE_REDUCE(CountFields)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, SampleComponents)
STRAKE_FOR_EACH(LabelComponents)
STRAKE_FOR_EACH(FindGivenRows)
STRAKE_FOR_EACH(FindNodes)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillRigidBodyModes)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, CountTransportRows)

STRAKE_ALL_SCALARS(STRAKE_REDUCE, SampleCellRows)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, ScorePressures)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, ChoosePressures)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, CountBalances)
STRAKE_REDUCE(OrderCells)
STRAKE_FOR_EACH(LabelPlaces)

STRAKE_WIDE_SCALARS(STRAKE_REDUCE, CountUnsignedEdges)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, FillEdgeInterpolation)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, RegulariseAuxiliaryMatrix)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillWithTotal)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, FindPressureWeights)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FindTransportWeights)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillNullSpaceBasis)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillDenseRows)

}  // namespace strake::detail::cuda
