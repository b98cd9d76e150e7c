#include "kernels/device_clock.hpp"

#ifdef STRAKE_WITH_CUDA
#include "kernels/cuda/cuda_device.hpp"
#endif

namespace strake::detail {

void DeviceClock::end_stretch() {
#ifdef STRAKE_WITH_CUDA
  if (device_.backend() == Backend::cuda) {
    cudaEvent_t event = nullptr;
    cuda::check(cudaEventCreate(&event), "creating an event");
    events_.emplace_back(event, cudaEventDestroy);
    return cuda::check(cudaEventRecord(event, cuda::CudaDevice::from(device_).stream()), "timing");
  }
#endif
  ends_.push_back(stopwatch_.seconds());
}

std::vector<double> DeviceClock::seconds() const {
  device_.wait();
  std::vector<double> stretches;
  for (std::size_t k = 1; k < ends_.size(); ++k) stretches.push_back(ends_[k] - ends_[k - 1]);
#ifdef STRAKE_WITH_CUDA
  const auto event = [&](std::size_t k) { return static_cast<cudaEvent_t>(events_[k].get()); };
  for (std::size_t k = 1; k < events_.size(); ++k) {
    float milliseconds = 0;
    cuda::check(cudaEventElapsedTime(&milliseconds, event(k - 1), event(k)), "timing");
    stretches.push_back(1e-3 * milliseconds);
  }
#endif
  return stretches;
}

}  // namespace strake::detail
