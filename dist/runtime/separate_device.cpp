#include "dist/runtime/separate_device.hpp"

#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cuda/drivers.hpp"
#include "kernels/cuda/gpus.hpp"

namespace strake::detail {

std::unique_ptr<Device> separate_device(Device& device) {
  const std::size_t bytes = device.available_bytes();
  if constexpr (cuda::kBuilt) {
    if (device.backend() == Backend::cuda) {
      device.make_current();
      std::unique_ptr<Device> gpu = cuda::open_gpu(cuda::survey_gpus().current);
      gpu->set_budget(bytes);
      return gpu;
    }
  }
  return std::make_unique<CpuDevice>(CpuDevice::from(device).threads(), bytes);
}

}  // namespace strake::detail
