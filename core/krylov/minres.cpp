// MINRES, for a Hermitian A, which may be indefinite, and a definite M. Each iterate minimises the
// residual in the M⁻¹-norm over the Krylov space. From y = r, the Lanczos process builds a
// tridiagonal matrix with the diagonal alpha and the off-diagonal beta:
//
//     z = M⁻¹y    beta = √(yᴴz)    v = z / beta    alpha = vᴴAv
//     y = A·v − (alpha / beta)·y − (beta / previous beta)·previous y
//
// Givens rotations update its QR factorisation. The new column of R is (epsilon, delta, gamma), and
// the new entry of the rotated right-hand side is phi:
//
//     w = (v − delta·w − epsilon·previous w) / gamma    x += phi·w
//     r = sine²·r − (phi / gamma)·y
//
// The method does not need r. It is kept so that the stopping test can use the 2-norm.
//
// After Paige and Saunders, SIAM J. Numer. Anal. 12 (1975), as described in Krylov.jl's minres.
#include "kernels/krylov/minres.hpp"

#include "core/krylov/methods.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

template <class T>
class Minres final : public Method {
 public:
  explicit Minres(const KrylovWorkspace<T>& work)
      : work_(work),
        scalars_(work.template scalars<MinresScalars>()),
        alphas_(work.template scalars<double>(kParts<T>)),
        v_(work.vectors()),
        q_(work.vectors()),
        y_(work.vectors()),
        previous_y_(work.vectors()),
        z_(work.preconditioned_vectors()),
        w_(work.vectors()),
        previous_w_(work.vectors()),
        best_(work.vectors()) {}

  void start() override {
    scalars_.zero();
    for (MultiVector<T>* earlier : {&previous_y_, &w_, &previous_w_}) earlier->zero();
    work_.each([&](int c) { return Copy<T>{work_.r[c], y_[c]}; });
    compute_beta(false);
  }

  void step() override {
    const MultiVectorView<const T> z = work_.preconditioned(y_, z_);
    work_.each([&](int c) { return MinresNormalise<T>{scalars(c), z[c], v_[c]}; });
    work_.multiply_and_dot(v_, q_, v_, alphas_.data());
    work_.each([&](int c) {
      return MinresLanczos<T>{scalars(c), alpha(c), q_[c], y_[c], previous_y_[c]};
    });
    compute_beta(true);
    work_.reduce_and_finish([&](int c) {
      return MinresUpdate<T>{
          scalars(c),     work_.controls + c, work_.iterate(c, best_), v_[c], y_[c], w_[c],
          previous_w_[c], work_.r[c]};
    });
  }

  void conclude() override {
    work_.each([&](int c) {
      return ConcludeStep<T>{&scalars(c)->pending_phi, work_.iterate(c, best_), w_[c]};
    });
  }

 private:
  void compute_beta(bool has_alpha) {
    const MultiVectorView<const T> z = work_.precondition(y_, z_);
    work_.reduce_and_finish([&](int c) {
      return MinresBeta<T>{scalars(c), has_alpha ? alpha(c) : nullptr, y_[c], z[c]};
    });
  }
  MinresScalars* scalars(int c) { return scalars_.data() + c; }
  const double* alpha(int c) { return alphas_.data() + c * kParts<T>; }

  KrylovWorkspace<T> work_;
  Buffer<MinresScalars> scalars_;
  Buffer<double> alphas_;
  MultiVector<T> v_;
  MultiVector<T> q_;
  MultiVector<T> y_;
  MultiVector<T> previous_y_;
  MultiVector<T> z_;
  MultiVector<T> w_;
  MultiVector<T> previous_w_;
  MultiVector<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_minres, Minres)

}  // namespace strake::detail
