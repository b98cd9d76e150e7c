// The table of kernels for triangles and dense matrices that exist on the GPU.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/cuda/ordered_drivers.cuh"
#include "kernels/dense/panels.hpp"
#include "kernels/preconditioners/incomplete.hpp"
#include "kernels/triangular/analysis.hpp"
#include "kernels/triangular/substitution.hpp"

namespace strake::detail::cuda {

STRAKE_FOR_EACH_IN_ORDER(FindLevels)
STRAKE_FOR_EACH(PlaceRows)
STRAKE_FOR_EACH_ENTRY(PlaceColumns)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, PlaceValues)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, PlaceDiagonal)

STRAKE_FOR_EACH(MarkPending)
STRAKE_ALL_SCALARS(STRAKE_SUBSTITUTE, Substitute)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, CopyPanel)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, SubtractHalo)

STRAKE_FOR_EACH_IN_ORDER(ColourRows)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, LoadFactors)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_WARP_IN_ORDER, FactorRows)

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, TakeBlock)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, MoveColumns)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, CopyDenseDiagonal)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, ScatterRowsToDense)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, SetUnitDiagonal)

}  // namespace strake::detail::cuda
