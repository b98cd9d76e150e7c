// The CPU's dense linear algebra, through BLAS and LAPACK.
#include <algorithm>
#include <vector>

#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cpu/fortran.hpp"

namespace strake::detail::cpu {

using namespace fortran;

STRAKE_DECLARE_FORTRAN(, gemm, Text, Text, Int, Int, Int, const void*, const void*, Int,
                       const void*, Int, const void*, void*, Int, Length, Length)
STRAKE_DECLARE_FORTRAN(, trsm, Text, Text, Text, Text, Int, Int, const void*, const void*, Int,
                       void*, Int, Length, Length, Length, Length)
STRAKE_DECLARE_FORTRAN(, trtri, Text, Text, Int, void*, Int, int&, Length, Length)
STRAKE_DECLARE_FORTRAN(, potrf, Text, Int, void*, Int, int&, Length)
STRAKE_DECLARE_FORTRAN(, potrs, Text, Int, Int, const void*, Int, void*, Int, int&, Length)
STRAKE_DECLARE_FORTRAN(, getrf, Int, Int, void*, Int, int*, int&)
STRAKE_DECLARE_FORTRAN(, getrs, Text, Int, Int, const void*, Int, const int*, void*, Int, int&,
                       Length)
extern "C" {
void dsterf_(Int, double*, double*, int&);
// These are weak, so that a BLAS other than OpenBLAS links too.
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int threads);
}

namespace {

template <class T>
class Lapack final : public DenseLibrary<T> {
 public:
  explicit Lapack(Device& device) : device_(device) {}

  void subtract_product(Dense<T> a, Dense<T> b, Dense<T> c) override {
    const BlasThreads threads(device_);
    const T one(1);
    const T minus_one(-1);
    STRAKE_FORTRAN(, gemm)
    ("N", "N", c.rows, c.columns, a.columns, &minus_one, a.data, a.leading, b.data, b.leading, &one,
     c.data, c.leading, 1, 1);
  }

  void divide_from_right(Dense<T> a, TriangleKind kind, Dense<T> b) override {
    const BlasThreads threads(device_);
    const T one(1);
    STRAKE_FORTRAN(, trsm)
    ("R", triangle_letter(kind), "N", diagonal_letter(kind), b.rows, b.columns, &one, a.data,
     a.leading, b.data, b.leading, 1, 1, 1, 1);
  }

  Index factor(Factorisation kind, Dense<T> a, Count* swaps) override {
    const BlasThreads threads(device_);
    int info = 0;
    if (kind == Factorisation::cholesky) {
      STRAKE_FORTRAN(, potrf)("L", a.rows, a.data, a.leading, info, 1);
    } else {
      std::vector<int> pivots(a.rows);
      STRAKE_FORTRAN(, getrf)(a.rows, a.rows, a.data, a.leading, pivots.data(), info);
      std::copy(pivots.begin(), pivots.end(), swaps);
    }
    return info;
  }

  void solve(Factorisation kind, Dense<T> factors, const Count* swaps, bool is_adjoint,
             T* b) override {
    const BlasThreads threads(device_);
    const Index n = factors.rows;
    int info = 0;
    if (kind == Factorisation::cholesky) {
      STRAKE_FORTRAN(, potrs)("L", n, 1, factors.data, factors.leading, b, n, info, 1);
    } else {
      const std::vector<int> pivots(swaps, swaps + n);
      STRAKE_FORTRAN(, getrs)
      (is_adjoint ? "C" : "N", n, 1, factors.data, factors.leading, pivots.data(), b, n, info, 1);
    }
  }

 private:
  Device& device_;
};

}  // namespace

std::vector<double> tridiagonal_eigenvalues(std::vector<double> diagonal,
                                            std::vector<double> beside) {
  int info = 0;
  dsterf_(static_cast<int>(diagonal.size()), diagonal.data(), beside.data(), info);
  return diagonal;
}

BlasThreads::BlasThreads(Device& device) {
  if (openblas_get_num_threads == nullptr || openblas_set_num_threads == nullptr) return;
  callers_threads_ = openblas_get_num_threads();
  openblas_set_num_threads(CpuDevice::from(device).threads());
}

BlasThreads::~BlasThreads() {
  if (callers_threads_ > 0) openblas_set_num_threads(callers_threads_);
}

template <class T>
std::unique_ptr<DenseLibrary<T>> open_lapack(Device& device) {
  return std::make_unique<Lapack<T>>(device);
}

template <class T>
void invert_triangle(Device& device, Dense<T> a, TriangleKind kind) {
  const BlasThreads threads(device);
  int info = 0;
  STRAKE_FORTRAN(, trtri)
  (triangle_letter(kind), diagonal_letter(kind), a.rows, a.data, a.leading, info, 1, 1);
}

#define STRAKE_INSTANTIATE(T)                                     \
  template std::unique_ptr<DenseLibrary<T>> open_lapack(Device&); \
  template void invert_triangle(Device&, Dense<T>, TriangleKind);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail::cpu
