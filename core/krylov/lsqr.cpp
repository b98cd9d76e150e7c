#include "kernels/krylov/lsqr.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

/// Paige and Saunders's LSQR, which minimises ‖r‖ for any A, square or not. It bidiagonalises A·D,
/// where D scales the columns:
///
///     u = A·D·v − alpha·u    beta = ‖u‖    v = D·Aᴴu − beta·v    alpha = ‖v‖
///
/// with u and v of norm 1, and a rotation gives the step along w = D·v − turn·w. The residual never
/// rises. A step has a product with A and one with Aᴴ, and two sums.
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

 private:
  void advance() {
    work_.each(size_, [&](int c) {
      return LsqrDirection<T>{scalars(c), problem_.scales, v_[c], z_[c], w_[c], work_.x[c]};
    });
  }

  /// u lives in r, and Aᴴu borrows z.
  void bidiagonalise(bool is_step) {
    work_.reduce_and_finish([&](int c) {
      return LsqrLeft<T>{scalars(c), is_step ? q_[c] : nullptr, work_.r[c]};
    });
    problem_.adjoint.apply(work_.r, z_);
    work_.reduce_and_finish(size_, [&](int c) {
      return LsqrRight<T>{scalars(c),      is_step ? work_.controls + c : nullptr,
                          problem_.scales, problem_.frobenius_norm,
                          z_[c],           v_[c]};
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
