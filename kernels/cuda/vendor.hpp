// Calls into cuBLAS and cuSOLVER for any scalar type.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "kernels/cuda/cuda_device.hpp"
#include "kernels/dense/library.hpp"
#include "kernels/fail.hpp"

namespace strake::detail::cuda {

void check(cublasStatus_t status);
inline void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::device,
       "cuSOLVER failed with the status {}", static_cast<int>(status));
}

template <class T>
constexpr cudaDataType kType = kIsSingle<T> ? (kIsComplex<T> ? CUDA_C_32F : CUDA_R_32F)
                                            : (kIsComplex<T> ? CUDA_C_64F : CUDA_R_64F);

/// Casts pointers to Strake's complex types to CUDA's, and passes other arguments through.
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

/// Calls the s, d, c or z version of a routine according to T, and returns its status.
template <class T, class S, class D, class C, class Z, class... Args>
auto call_version(S s, D d, C c, Z z, Args... args) {
  return version_for<T>(s, d, c, z)(vendor(args)...);
}

inline cublasFillMode_t fill_mode(TriangleKind kind) {
  return kind.is_upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}
inline cublasDiagType_t diagonal_type(TriangleKind kind) {
  return kind.has_unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

/// The device's handles, bound to its main stream. Creating one is slow, so it waits for the first
/// use.
cublasHandle_t cublas_of(Device& device);
cusolverDnHandle_t cusolver_of(Device& device);

}  // namespace strake::detail::cuda
