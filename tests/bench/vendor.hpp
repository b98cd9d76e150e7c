// Calls into cuBLAS and cuSPARSE for any scalar type.
#pragma once

#include <cublas_v2.h>
#include <cusparse.h>

#include <tuple>

#include "kernels/cuda/cuda_device.hpp"
#include "kernels/fail.hpp"

namespace strake::bench {

using namespace detail;
using cuda::CudaDevice;
using cuda::Owned;

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(ErrorCode::device, "{}", cublasGetStatusString(status));
}
inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail(ErrorCode::device, "{}", cusparseGetErrorString(status));
}

template <class T>
constexpr cudaDataType kType = std::is_same_v<Real<T>, float>
                                   ? (kIsComplex<T> ? CUDA_C_32F : CUDA_R_32F)
                                   : (kIsComplex<T> ? CUDA_C_64F : CUDA_R_64F);

template <class V>
V vendor(V argument) {
  return argument;
}
inline cuComplex* vendor(Complex<float>* values) { return reinterpret_cast<cuComplex*>(values); }
inline const cuComplex* vendor(const Complex<float>* values) {
  return reinterpret_cast<const cuComplex*>(values);
}
inline cuDoubleComplex* vendor(Complex<double>* values) {
  return reinterpret_cast<cuDoubleComplex*>(values);
}
inline const cuDoubleComplex* vendor(const Complex<double>* values) {
  return reinterpret_cast<const cuDoubleComplex*>(values);
}

/// Calls that one of a routine's four versions which is for T.
template <class T, class S, class D, class C, class Z, class... Args>
void call_for(S s, D d, C c, Z z, Args... args) {
  constexpr std::size_t kWhich = (kIsComplex<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0);
  check(std::get<kWhich>(std::tuple(s, d, c, z))(vendor(args)...));
}

using SparseHandle = Owned<cusparseHandle_t, cusparseDestroy>;

inline SparseHandle open_cusparse(Device& device) {
  cusparseHandle_t created = nullptr;
  check(cusparseCreate(&created));
  SparseHandle handle(created);
  check(cusparseSetStream(created, CudaDevice::from(device).stream()));
  return handle;
}

}  // namespace strake::bench
