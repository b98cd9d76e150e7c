#include "kernels/krylov/cg.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

/// Preconditioned conjugate gradients, for Hermitian definite A and M:
///
///     z = M⁻¹r    rho = rᴴz    p = z + (rho / previous rho)·p
///     q = A·p     alpha = rho / pᴴq    x += alpha·p    r −= alpha·q
///
/// With a diagonal M, z is never stored. A step is then three kernels and two sums, and moves ten
/// vectors besides the product (eight with no M).
template <class T>
class Cg final : public Method {
 public:
  explicit Cg(const Workbench<T>& bench)
      : bench_(bench),
        space_(bench.space),
        fused_(bench.preconditioner == nullptr || bench.preconditioner->is_diagonal()),
        diagonal_(bench.preconditioner != nullptr ? bench.preconditioner->diagonal() : nullptr),
        scalars_(space_.device(), 1),
        p_(space_.vector<T>()),
        q_(space_.vector<T>()),
        best_(space_.vector<T>()) {}

  void start() override {
    scalars_.zero();
    p_.zero();
    if (fused_) project();
  }

  void step() override {
    CgScalars* scalars = scalars_.data();
    if (!fused_) {
      bench_.precondition(bench_.r, q_);
      project();
    }
    space_.each(CgDirection<T>{scalars, iterate(), z(), p_.data()});
    bench_.matrix.apply_and_dot(p_.data(), q_.data(), p_.data(), scalars->curvature.data());
    space_.communicator().sum(scalars->curvature.data(), 1);
    space_.reduce_and_finish(
        CgResidual<T>{scalars, bench_.control, q_.data(), diagonal_, bench_.r, fused_});
  }

  void conclude() override { space_.each(CgConclude<T>{scalars_.data(), iterate(), p_.data()}); }

 private:
  /// A stored z borrows q, which is free until the product.
  [[nodiscard]] Preconditioned<T> z() const { return {fused_ ? bench_.r : q_.data(), diagonal_}; }
  LaggingIterate<T> iterate() { return {bench_.control, bench_.x, best_.data()}; }
  void project() { space_.reduce_and_finish(CgProject<T>{scalars_.data(), bench_.r, z()}); }

  Workbench<T> bench_;
  VectorSpace& space_;
  bool fused_;
  const T* diagonal_;
  Buffer<CgScalars> scalars_;
  Buffer<T> p_;
  Buffer<T> q_;
  Buffer<T> best_;
};

}  // namespace

template <class T>
std::unique_ptr<Method> make_cg(const Workbench<T>& bench) {
  return std::make_unique<Cg<T>>(bench);
}

#define STRAKE_INSTANTIATE(T) template MakeMethod<T> make_cg<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
