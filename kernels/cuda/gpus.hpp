// Finds and opens GPUs. This needs no CUDA header, but is defined only if cuda::kBuilt.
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

/// A GPU's UUID, which is the same in every process even if its ordinal is not.
using GpuIdentity = std::array<char, 16>;

GpuSurvey survey_gpus();
/// The versions are in CUDA's encoding. The driver's is 0 if none is installed.
std::pair<int, int> runtime_and_driver_versions();
GpuIdentity identify_gpu(int ordinal);
std::unique_ptr<Device> open_gpu(int ordinal);

}  // namespace strake::detail::cuda
