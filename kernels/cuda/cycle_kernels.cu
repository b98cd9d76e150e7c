// The table of the multigrid cycle's kernels on the GPU.
#include "kernels/amg/cycle.hpp"
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/group_driver.cuh"
#include "kernels/cuda/row_drivers.cuh"

namespace strake::detail::cuda {

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_GROUP, StoreScalars)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_GROUP, StoreSolids)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_GROUP, StoreBlocks)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, SumExponents)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, StoreFactors)

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, EnterCycle)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ROW_OF_BLOCK, Combine)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ROW_OF_BLOCK, LeaveCycle)

}  // namespace strake::detail::cuda
