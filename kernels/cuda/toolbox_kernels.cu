// The table of kernels that check matrices and operate on them on the GPU.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/cuda/row_drivers.cuh"
#include "kernels/sparse/checking.hpp"
#include "kernels/sparse/entrywise.hpp"
#include "kernels/sparse/products.hpp"
#include "kernels/vector/strided.hpp"

namespace strake::detail::cuda {

#define STRAKE_JUDGE(I, ...) \
  STRAKE_FOR_EACH_ENTRY_OF(I, __VA_ARGS__) STRAKE_FOR_EACH(OnOwnLine<__VA_ARGS__>)
#define STRAKE_JUDGE_PATTERN(I)    \
  STRAKE_FOR_EACH(CheckOffsets<I>) \
  STRAKE_JUDGE(I, FindDuplicates<I>) STRAKE_FOR_EACH(LocateFault<I>)
#define STRAKE_JUDGE_ENTRIES(T) \
  STRAKE_JUDGE(Index, CheckEntries<T, Index>) STRAKE_JUDGE(Count, CheckEntries<T, Count>)
STRAKE_JUDGE_PATTERN(Index)
STRAKE_JUDGE_PATTERN(Count)
STRAKE_EACH_SCALAR(STRAKE_JUDGE_ENTRIES)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, CheckBlocks)

STRAKE_ALL_SCALARS(STRAKE_SELECT, PassesFilter)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, CopySelected)
STRAKE_FOR_EACH(OffsetsOfAllRows)
STRAKE_FOR_EACH(ToGlobalColumns)
STRAKE_FOR_EACH(NarrowColumns)
STRAKE_FOR_EACH(AddOffsets)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, Interleave)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, Differences)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Conjugate)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillIdentity)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, DivideEntries)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, CountIntoCells)
#define STRAKE_ROW_NORMS(T) \
  template void for_each_row(Device&, const BalancedView<T>&, const RowNorms<T>&);
STRAKE_EACH_SCALAR(STRAKE_ROW_NORMS)

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, StridedUpdate)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, StridedDot)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, StridedNormSquares)

}  // namespace strake::detail::cuda
