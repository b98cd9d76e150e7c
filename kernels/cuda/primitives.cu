#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include <bit>

#include "kernels/cuda/drivers.cuh"

namespace strake::detail::cuda {
namespace {

/// CUB is called twice: for the size of its workspace, then for the work.
template <class Call>
void with_workspace(Device& device, const char* doing, Call call) {
  const cudaStream_t stream = CudaDevice::from(device).stream();
  std::size_t bytes = 0;
  check(call(nullptr, bytes, stream), doing);
  Buffer<std::byte> workspace(device, static_cast<Count>(bytes) + 1);
  check(call(workspace.data(), bytes, stream), doing);
}

__global__ void empty_kernel() {}

struct CountUp {
  Index* values;

  __device__ void operator()(Count i) const { values[i] = static_cast<Index>(i); }
};

/// Collects the bits in which some key differs from the first, with one atomic for each warp.
__global__ void __launch_bounds__(kBlock)
    varying_bits_kernel(const Count* keys, Count size, unsigned long long* bits) {
  await_predecessor();
  unsigned long long own = 0;
  for (Count i = thread_id(); i < size; i += Count{gridDim.x} * kBlock) own |= keys[i] ^ keys[0];
  for (int step = kWarpSize / 2; step > 0; step /= 2) own |= __shfl_xor_sync(kAllLanes, own, step);
  if (lane_id() == 0) atomicOr(bits, own);
}

/// The low bits by which keys must be sorted. A radix sort makes a pass for every 8 of them, and
/// the ghosts of one rank seldom differ in more than 24.
int bits_to_sort(Device& device, const Buffer<Count>& keys) {
  constexpr Count kKeysOfOneTile = 2048;  // CUB sorts these in one launch.
  if (keys.size() <= kKeysOfOneTile) return 64;
  Buffer<unsigned long long> bits(device, 1);
  bits.zero();
  constexpr Count kKeysPerThread = 8;
  constexpr Count kMostThreads = 1 << 15;
  launch_with_scratch(device, varying_bits_kernel,
                      blocks_for(std::min(keys.size() / kKeysPerThread, kMostThreads)), 0,
                      keys.data(), keys.size(), bits.data());
  return std::max(static_cast<int>(std::bit_width(bits.to_host().front())), 1);
}

}  // namespace

cudaError_t probe_kernel_image(cudaFuncAttributes& attributes) {
  return cudaFuncGetAttributes(&attributes, empty_kernel);
}

void exclusive_scan(Device& device, Buffer<Index>& values) {
  with_workspace(device, "scanning", [&](void* workspace, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, values.data(), values.data(),
                                         static_cast<Index>(values.size()), stream);
  });
}

Buffer<Count> sorted_distinct(Device& device, const Buffer<Count>& keys) {
  const auto size = static_cast<Index>(keys.size());
  const int bits = bits_to_sort(device, keys);
  Buffer<Count> sorted(device, size);
  with_workspace(device, "sorting", [&](void* workspace, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortKeys(workspace, bytes, keys.data(), sorted.data(), size, 0,
                                          bits, stream);
  });
  Buffer<Count> selected(device, size);
  Buffer<Index> count(device, 1);
  with_workspace(device, "sorting", [&](void* workspace, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::Unique(workspace, bytes, sorted.data(), selected.data(), count.data(),
                                     size, stream);
  });
  Buffer<Count> distinct(device, count.to_host().front());
  device.copy(distinct.data(), selected.data(), distinct.bytes(), Stream::main);
  return distinct;
}

Buffer<Index> sort_keys(Device& device, Buffer<Index>& keys, Index end) {
  const auto size = static_cast<Index>(keys.size());
  Buffer<Index> places(device, size);
  for_each(device, size, CountUp{places.data()});
  Buffer<Index> sorted(device, size);
  Buffer<Index> origins(device, size);
  const auto bits = static_cast<int>(std::bit_width<unsigned>(std::max(end - 1, 1)));
  with_workspace(device, "sorting", [&](void* workspace, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys.data(), sorted.data(),
                                           places.data(), origins.data(), size, 0, bits, stream);
  });
  keys = std::move(sorted);
  return origins;
}

}  // namespace strake::detail::cuda
