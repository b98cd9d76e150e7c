#include "kernels/krylov/bicgstab.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

/// BiCGStab, preconditioned on the right, for any nonsingular A:
///
///     p = r + beta·(p − omega·v)    v = A·M⁻¹p    alpha = rho / r̂ᴴv    s = r − alpha·v
///     t = A·M⁻¹s    omega = tᴴs / tᴴt    x += alpha·M⁻¹p + omega·M⁻¹s    r = s − omega·t
///     beta = (r̂ᴴr / rho)·(alpha / omega)    rho = r̂ᴴr
///
/// Where a denominator vanishes it takes r as a new r̂ and goes on. A step has two products, two
/// applications of M and three sums, and moves 18 vectors besides.
template <class T>
class Bicgstab final : public Method {
 public:
  explicit Bicgstab(const Workbench<T>& bench)
      : bench_(bench),
        scalars_(bench.template scalars<BicgstabScalars<T>>()),
        dots_(bench.template scalars<double>(kParts<T>)),
        shadow_(bench.vectors()),
        p_(bench.vectors()),
        v_(bench.vectors()),
        s_(bench.vectors()),
        t_(bench.vectors()),
        best_(bench.vectors()),
        preconditioned_p_(bench.preconditioned_vectors()),
        preconditioned_s_(bench.preconditioned_vectors()) {}

  void start() override {
    bench_.reduce_and_finish([&](int c) { return BicgstabStart<T>{scalars(c), bench_.r[c]}; });
  }

  void step() override {
    const Block<T> r = bench_.r;
    bench_.each([&](int c) {
      return BicgstabDirection<T>{update(c), bench_.iterate(c, best_), r[c], v_[c], shadow_[c],
                                  p_[c]};
    });
    bench_.multiply_and_dot(bench_.precondition(p_, preconditioned_p_), v_, shadow_, dots_.data());
    bench_.each([&](int c) { return BicgstabHalfStep<T>{scalars(c), dot(c), r[c], v_[c], s_[c]}; });
    bench_.matrix.apply(bench_.precondition(s_, preconditioned_s_), t_);
    bench_.reduce_and_finish([&](int c) {
      return BicgstabOmega<T>{scalars(c), dot(c), s_[c], t_[c]};
    });
    bench_.reduce_and_finish([&](int c) {
      return BicgstabResidual<T>{scalars(c), bench_.controls + c, s_[c], t_[c], shadow_[c], r[c]};
    });
  }

  void conclude() override {
    bench_.each([&](int c) { return BicgstabConclude<T>{update(c), bench_.iterate(c, best_)}; });
  }

 private:
  BicgstabScalars<T>* scalars(int c) { return scalars_.data() + c; }
  const double* dot(int c) { return dots_.data() + c * kParts<T>; }
  BicgstabUpdate<T> update(int c) {
    return {scalars(c), bench_.preconditioned(p_, preconditioned_p_)[c],
            bench_.preconditioned(s_, preconditioned_s_)[c]};
  }

  Workbench<T> bench_;
  Buffer<BicgstabScalars<T>> scalars_;
  Buffer<double> dots_;
  Columns<T> shadow_;
  Columns<T> p_;
  Columns<T> v_;
  Columns<T> s_;
  Columns<T> t_;
  Columns<T> best_;
  Columns<T> preconditioned_p_;
  Columns<T> preconditioned_s_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_bicgstab, Bicgstab)

}  // namespace strake::detail
