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
/// vectors besides the product (eight with no M). The flexible variant makes p conjugate to the
/// last p explicitly, so M may change from step to step.
template <class T>
class Cg final : public Method {
 public:
  Cg(const KrylovWorkspace<T>& work, bool flexible)
      : work_(work),
        fused_(work.preconditioner == nullptr || work.preconditioner->is_diagonal()),
        flexible_(flexible && !fused_),
        diagonal_(work.preconditioner != nullptr ? work.preconditioner->diagonal() : nullptr),
        scalars_(work.template scalars<CgScalars>()),
        curvatures_(work.template scalars<double>(kParts<T>)),
        p_(work.vectors()),
        q_(work.vectors()),
        z_(flexible_ ? work.vectors() : MultiVector<T>()),
        best_(work.vectors()) {}

  void start() override {
    scalars_.zero();
    p_.zero();
    if (flexible_) q_.zero();
    if (fused_) project();
  }

  void step() override {
    if (!fused_) {
      work_.precondition(work_.r, stored_z());
      project();
    }
    work_.each([&](int c) {
      return CgDirection<T>{scalars(c), work_.iterate(c, best_), z(c), p_[c]};
    });
    work_.multiply_and_dot(p_, q_, p_, curvatures_.data());
    work_.reduce_and_finish([&](int c) {
      return CgResidual<T>{scalars(c), work_.controls + c, curvatures_.data() + c * kParts<T>,
                           q_[c],      diagonal_,          work_.r[c],
                           fused_};
    });
  }

  void conclude() override {
    work_.each([&](int c) {
      return ConcludeStep<T>{&scalars(c)->alpha, work_.iterate(c, best_), p_[c]};
    });
  }

  [[nodiscard]] bool always_descends() const override { return true; }

 private:
  /// It borrows q where that is free until the product.
  [[nodiscard]] MultiVectorView<T> stored_z() const { return flexible_ ? z_ : q_; }
  [[nodiscard]] Preconditioned<T> z(int c) const {
    return {fused_ ? work_.r[c] : stored_z()[c], diagonal_};
  }
  CgScalars* scalars(int c) { return scalars_.data() + c; }

  void project() {
    if (flexible_) {
      work_.reduce_and_finish([&](int c) {
        return FlexibleCgProject<T>{scalars(c), work_.r[c], z_[c], q_[c]};
      });
    } else {
      work_.reduce_and_finish([&](int c) { return CgProject<T>{scalars(c), work_.r[c], z(c)}; });
    }
  }

  KrylovWorkspace<T> work_;
  bool fused_;
  bool flexible_;
  const T* diagonal_;
  Buffer<CgScalars> scalars_;
  Buffer<double> curvatures_;
  MultiVector<T> p_;
  MultiVector<T> q_;
  MultiVector<T> z_;
  MultiVector<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_cg, Cg, false)
STRAKE_DEFINE_METHOD(make_fcg, Cg, true)

}  // namespace strake::detail
