// The dense routines that Strake uses from BLAS and LAPACK, or from cuBLAS and cuSOLVER. They
// ignore the stop flag, and cannot be recorded in a graph.
#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/dense/panels.hpp"

namespace strake::detail {

/// Selects the s, d, c or z version of a routine, according to T.
template <class T, class S, class D, class C, class Z>
auto version_for(S s, D d, C c, Z z) {
  return std::get<(kIsComplex<T> ? 2 : 0) + (kIsSingle<T> ? 0 : 1)>(std::tuple(s, d, c, z));
}

enum class Factorisation { cholesky, lu };

template <class T>
class DenseLibrary {
 public:
  DenseLibrary() = default;
  DenseLibrary(const DenseLibrary&) = delete;
  DenseLibrary& operator=(const DenseLibrary&) = delete;
  virtual ~DenseLibrary() = default;

  /// c −= a·b
  virtual void subtract_product(Dense<T> a, Dense<T> b, Dense<T> c) = 0;
  /// b = b·a⁻¹, by substitution.
  virtual void divide_from_right(Dense<T> a, TriangleKind kind, Dense<T> b) = 0;

  /// Factorises in place, and waits for the device. Cholesky reads the lower triangle. Returns 0,
  /// or the column at which it failed, counted from 1. `swaps` receives LU's pivots, one for each
  /// row.
  virtual Index factor(Factorisation kind, Dense<T> a, Count* swaps) = 0;
  /// b = a⁻¹·b, or a⁻ᴴ·b, for one column.
  virtual void solve(Factorisation kind, Dense<T> factors, const Count* swaps, bool is_adjoint,
                     T* b) = 0;
};

template <class T>
std::unique_ptr<DenseLibrary<T>> dense_library(Device& device);

namespace cpu {

template <class T>
std::unique_ptr<DenseLibrary<T>> open_lapack(Device& device);

/// LAPACK's inverse of a triangle with no zero on its diagonal.
template <class T>
void invert_triangle(Device& device, Dense<T> a, TriangleKind kind);

/// The eigenvalues of a symmetric tridiagonal matrix, ascending. `beside` is its off-diagonal.
std::vector<double> tridiagonal_eigenvalues(std::vector<double> diagonal,
                                            std::vector<double> beside);

/// Sets OpenBLAS's thread count to the device's for the lifetime of this object. Other BLAS
/// libraries follow OpenMP's setting.
class BlasThreads {
 public:
  explicit BlasThreads(Device& device);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads();

 private:
  int callers_threads_ = 0;
};

}  // namespace cpu

namespace cuda {

template <class T>
std::unique_ptr<DenseLibrary<T>> open_cusolver(Device& device);

}  // namespace cuda
}  // namespace strake::detail
