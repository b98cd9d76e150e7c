#include "kernels/dense/library.hpp"

#include "kernels/cuda/drivers.hpp"

namespace strake::detail {

template <class T>
std::unique_ptr<DenseLibrary<T>> dense_library(Device& device) {
  if constexpr (cuda::kBuilt) {
    if (device.backend() == Backend::cuda) return cuda::open_cusolver<T>(device);
  }
  return cpu::open_lapack<T>(device);
}

#define STRAKE_INSTANTIATE(T) template std::unique_ptr<DenseLibrary<T>> dense_library(Device&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
