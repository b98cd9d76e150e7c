// The table of the multigrid cycle's kernels on the GPU.
#include "kernels/amg/cycle.hpp"
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/cuda/group_driver.cuh"
#include "kernels/cuda/row_drivers.cuh"

namespace strake::detail::cuda {

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, StoreScalars)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_GROUP, StoreSolids)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_GROUP, StoreBlocks)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_GROUP, ScaleAndRound)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, SumExponents)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, StoreFactors)

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, EnterCycle)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ROW_OF_BLOCK, Combine)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ROW_OF_BLOCK, LeaveCycle)

#define STRAKE_IN_HALF(K)                                                 \
  template void for_each_row(Device&, const PackedView<Half>&, const K&); \
  template void for_each_row(Device&, const PackedView<Half>&, const MultiColumnKernel<K>&);
STRAKE_IN_HALF(Combine<float>)
STRAKE_IN_HALF(LeaveCycle<float>)

// A halo block is always CSR.
#define STRAKE_ON_HALO_BLOCK(S)                                                       \
  template void for_each_row(Device&, const BalancedView<S>&, const AddToOutput<S>&); \
  template void for_each_row(Device&, const BalancedView<S>&,                         \
                             const MultiColumnKernel<AddToOutput<S>>&);
STRAKE_EACH_SCALAR(STRAKE_ON_HALO_BLOCK)
#define STRAKE_WITH_IDENTITY(S) \
  STRAKE_FOR_EACH(WithIdentity<Combine<S>>) STRAKE_FOR_EACH(WithIdentity<LeaveCycle<S>>)
STRAKE_EACH_SCALAR(STRAKE_WITH_IDENTITY)

}  // namespace strake::detail::cuda
