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
        space_(bench.space),
        scalars_(space_.device(), 1),
        shadow_(space_.vector<T>()),
        p_(space_.vector<T>()),
        v_(space_.vector<T>()),
        s_(space_.vector<T>()),
        t_(space_.vector<T>()),
        best_(space_.vector<T>()),
        preconditioned_p_(bench.preconditioned_vector()),
        preconditioned_s_(bench.preconditioned_vector()) {}

  void start() override { space_.reduce_and_finish(BicgstabStart<T>{scalars_.data(), bench_.r}); }

  void step() override {
    BicgstabScalars<T>* scalars = scalars_.data();
    T* r = bench_.r;
    space_.each(BicgstabDirection<T>{update(), iterate(), r, v_.data(), shadow_.data(), p_.data()});
    bench_.matrix.apply_and_dot(bench_.precondition(p_.data(), preconditioned_p_), v_.data(),
                                shadow_.data(), scalars->shadow_v.data());
    space_.communicator().sum(scalars->shadow_v.data(), kParts<T>);
    space_.each(BicgstabHalfStep<T>{scalars, r, v_.data(), s_.data()});
    bench_.matrix.apply({bench_.precondition(s_.data(), preconditioned_s_)}, {t_.data()});
    space_.reduce_and_finish(BicgstabOmega<T>{scalars, s_.data(), t_.data()});
    space_.reduce_and_finish(
        BicgstabResidual<T>{scalars, bench_.control, s_.data(), t_.data(), shadow_.data(), r});
  }

  void conclude() override { space_.each(BicgstabConclude<T>{update(), iterate()}); }

 private:
  [[nodiscard]] BicgstabUpdate<T> update() const {
    return {scalars_.data(), bench_.preconditioned(p_.data(), preconditioned_p_),
            bench_.preconditioned(s_.data(), preconditioned_s_)};
  }
  LaggingIterate<T> iterate() { return {bench_.control, bench_.x, best_.data()}; }

  Workbench<T> bench_;
  VectorSpace& space_;
  Buffer<BicgstabScalars<T>> scalars_;
  Buffer<T> shadow_;
  Buffer<T> p_;
  Buffer<T> v_;
  Buffer<T> s_;
  Buffer<T> t_;
  Buffer<T> best_;
  Buffer<T> preconditioned_p_;
  Buffer<T> preconditioned_s_;
};

}  // namespace

template <class T>
std::unique_ptr<Method> make_bicgstab(const Workbench<T>& bench) {
  return std::make_unique<Bicgstab<T>>(bench);
}

#define STRAKE_INSTANTIATE(T) template MakeMethod<T> make_bicgstab<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
