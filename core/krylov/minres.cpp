#include "kernels/krylov/minres.hpp"

#include "core/krylov/methods.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// MINRES, for a Hermitian A, definite or not, and a definite M. Lanczos builds a tridiagonal
/// matrix, and rotations keep it triangular:
///
///     z = M⁻¹y    beta = √(yᴴz)    v = z / beta    alpha = vᴴAv
///     y = A·v − (alpha / beta)·y − (beta / previous beta)·previous y
///     w = (v − near·w − far·previous w) / pivot    x += step·w
///
/// It minimises r in the norm of M⁻¹, and keeps r itself for the stop test.
template <class T>
class Minres final : public Method {
 public:
  explicit Minres(const Workbench<T>& bench)
      : bench_(bench),
        scalars_(bench.template scalars<MinresScalars>()),
        alphas_(bench.template scalars<double>(kParts<T>)),
        v_(bench.vectors()),
        q_(bench.vectors()),
        y_(bench.vectors()),
        previous_y_(bench.vectors()),
        z_(bench.preconditioned_vectors()),
        w_(bench.vectors()),
        previous_w_(bench.vectors()),
        best_(bench.vectors()) {}

  void start() override {
    scalars_.zero();
    for (Columns<T>* earlier : {&previous_y_, &w_, &previous_w_}) earlier->zero();
    bench_.each([&](int c) { return Copy<T>{bench_.r[c], y_[c]}; });
    project(false);
  }

  void step() override {
    const Block<const T> z = bench_.preconditioned(y_, z_);
    bench_.each([&](int c) { return MinresNormalise<T>{scalars(c), z[c], v_[c]}; });
    bench_.multiply_and_dot(v_, q_, v_, alphas_.data());
    bench_.each([&](int c) {
      return MinresExtend<T>{scalars(c), alpha(c), q_[c], y_[c], previous_y_[c]};
    });
    project(true);
    bench_.reduce_and_finish([&](int c) {
      return MinresUpdate<T>{
          scalars(c),     bench_.controls + c, bench_.iterate(c, best_), v_[c], y_[c], w_[c],
          previous_w_[c], bench_.r[c]};
    });
  }

  void conclude() override {
    bench_.each([&](int c) {
      return ConcludeStep<T>{&scalars(c)->pending_step, bench_.iterate(c, best_), w_[c]};
    });
  }

 private:
  void project(bool has_alpha) {
    const Block<const T> z = bench_.precondition(y_, z_);
    bench_.reduce_and_finish([&](int c) {
      return MinresProject<T>{scalars(c), has_alpha ? alpha(c) : nullptr, y_[c], z[c]};
    });
  }
  MinresScalars* scalars(int c) { return scalars_.data() + c; }
  const double* alpha(int c) { return alphas_.data() + c * kParts<T>; }

  Workbench<T> bench_;
  Buffer<MinresScalars> scalars_;
  Buffer<double> alphas_;
  Columns<T> v_;
  Columns<T> q_;
  Columns<T> y_;
  Columns<T> previous_y_;
  Columns<T> z_;
  Columns<T> w_;
  Columns<T> previous_w_;
  Columns<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_minres, Minres)

}  // namespace strake::detail
