// LSQR, which minimises ‖r‖₂ for any A, square or rectangular. It runs the Golub-Kahan
// bidiagonalisation of A·D, where the diagonal matrix D scales the columns:
//
//     u = A·D·v − alpha·u    beta = ‖u‖    u /= beta
//     v = D·Aᴴu − beta·v     alpha = ‖v‖   v /= alpha
//
// Givens rotations update the QR factorisation of the bidiagonal matrix. R has the diagonal rho and
// the superdiagonal theta, and phi is the new entry of the rotated right-hand side:
//
//     x += (phi / rho)·w    w = D·v − (theta / rho)·w
//
// The residual never rises. A step has one product with A, one with Aᴴ, and two reductions.
//
// After Paige and Saunders, ACM Trans. Math. Softw. 8 (1982), as described in Krylov.jl's lsqr.
#include "kernels/krylov/lsqr.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

template <class T>
class Lsqr final : public Method {
 public:
  explicit Lsqr(const KrylovWorkspace<T>& work)
      : work_(work),
        problem_(*work.least_squares),
        size_(problem_.unknowns.size()),
        scalars_(work.template scalars<LsqrScalars>()),
        q_(work.vectors()),
        v_(work.space.device(), size_, work.width()),
        z_(work.space.device(), size_, work.width()),
        w_(work.space.device(), size_, work.width()) {}

  void start() override {
    scalars_.zero();
    v_.zero();
    w_.zero();
    bidiagonalise(false);
  }

  void step() override {
    advance();
    work_.matrix.apply(z_, q_);
    bidiagonalise(true);
  }

  void conclude() override { advance(); }
  /// The pending update would change the directions too, so x stays one step behind.
  void preview() override {}

 private:
  void advance() {
    work_.each(size_, [&](int c) {
      return LsqrDirection<T>{scalars(c), problem_.scales, v_[c], z_[c], w_[c], work_.x[c]};
    });
  }

  /// u uses the storage of r, and Aᴴu that of z.
  void bidiagonalise(bool is_step) {
    work_.reduce_and_finish([&](int c) {
      return LsqrLeft<T>{scalars(c), is_step ? q_[c] : nullptr, work_.r[c]};
    });
    problem_.adjoint.apply(work_.r, z_);
    work_.reduce_and_finish(size_, [&](int c) {
      return LsqrRight<T>{.scalars = scalars(c),
                          .control = is_step ? work_.controls + c : nullptr,
                          .scales = problem_.scales,
                          .frobenius_norm = problem_.frobenius_norm,
                          .t = z_[c],
                          .v = v_[c]};
    });
  }
  LsqrScalars* scalars(int c) { return scalars_.data() + c; }

  KrylovWorkspace<T> work_;
  const LeastSquares<T>& problem_;
  Count size_;
  Buffer<LsqrScalars> scalars_;
  MultiVector<T> q_;
  MultiVector<T> v_;
  MultiVector<T> z_;
  MultiVector<T> w_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_lsqr, Lsqr)

}  // namespace strake::detail
