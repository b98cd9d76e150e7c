// Finds and opens GPUs. Needs no CUDA header; defined only where cuda::kBuilt.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "kernels/device.hpp"

namespace strake::detail::cuda {

struct GpuSurvey {
  int count = 0;
  std::string why_none;
  int current = 0;
};

/// Tells one physical GPU from another, whatever each process calls it.
using GpuIdentity = std::array<char, 16>;

GpuSurvey survey_gpus();
/// As CUDA counts them. The driver's is 0 if there is none.
std::pair<int, int> runtime_and_driver_versions();
GpuIdentity identify_gpu(int ordinal);
std::unique_ptr<Device> open_gpu(int ordinal);

}  // namespace strake::detail::cuda
