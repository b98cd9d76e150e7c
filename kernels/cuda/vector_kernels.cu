// The table of vector kernels that exist on the GPU.
#include "kernels/cuda/drivers.cuh"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/interleaving.hpp"
#include "kernels/vector/precision.hpp"
#include "kernels/vector/range.hpp"
#include "kernels/vector/reductions.hpp"

namespace strake::detail::cuda {

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Axpy)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Scale)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Copy)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Fill)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillRandom)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, MultiplyElements)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Gather)
STRAKE_FOR_EACH(Gather<Index>)
STRAKE_FOR_EACH(Gather<Count>)
STRAKE_SINGLE_SCALARS(STRAKE_FOR_EACH, Widen)
STRAKE_SINGLE_SCALARS(STRAKE_REDUCE, Round)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, Dot)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, NormSquares)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, CountOutOfRange)
STRAKE_REDUCE(CountUnequal)
#define STRAKE_MESSAGES(T) \
  STRAKE_FOR_EACH(PackMessage<T>) STRAKE_FOR_EACH(UnpackMessage<T>) STRAKE_FOR_EACH(AddMessage<T>)
STRAKE_EACH_SCALAR(STRAKE_MESSAGES)
STRAKE_MESSAGES(Count)
STRAKE_MESSAGES(std::uint32_t)

}  // namespace strake::detail::cuda
