#include "kernels/krylov/idr.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

/// IDR(4) in the biorthogonal form of van Gijzen and Sonneveld, preconditioned on the right, for
/// any nonsingular A. P holds four random shadows. Step k of a cycle makes r orthogonal to the
/// k-th:
///
///     c = (PᴴG)⁻¹·Pᴴr    u = U·c + omega·M⁻¹(r − G·c)    g = A·u
///     u and g, made orthogonal to the earlier shadows, replace column k of U and G
///     x += step·u    r −= step·g
///
/// A fifth step, which also starts a run, goes along M⁻¹r and sets omega. Each step has one product
/// and two sums.
template <class T>
class Idr final : public Method {
 public:
  explicit Idr(const Workbench<T>& bench)
      : bench_(bench),
        scalars_(bench.template scalars<IdrScalars<T>>()),
        kept_g_(bench.space.device(), bench.space.size(), bench.width() * kShadows),
        kept_u_(bench.space.device(), bench.space.size(), bench.width() * kShadows),
        g_(bench.vectors()),
        u_(bench.vectors()),
        v_(bench.vectors()),
        z_(bench.preconditioned_vectors()),
        best_(bench.vectors()) {}

  void start() override {
    scalars_.zero();
    u_.zero();
    bench_.reduce_and_finish([&](int c) { return IdrResidual<T>{state(c), nullptr}; });
  }

  void step() override {
    bench_.each([&](int c) { return IdrOperand<T>{state(c), bench_.iterate(c, best_), v_[c]}; });
    const Block<const T> z = bench_.precondition(v_, z_);
    bench_.each([&](int c) { return IdrDirection<T>{state(c), z[c]}; });
    bench_.matrix.apply(u_, g_);
    bench_.reduce_and_finish([&](int c) { return IdrProject<T>{state(c)}; });
    bench_.reduce_and_finish([&](int c) { return IdrResidual<T>{state(c), bench_.controls + c}; });
  }

  void conclude() override {
    bench_.each([&](int c) { return IdrConclude<T>{state(c), bench_.iterate(c, best_)}; });
  }

 private:
  IdrState<T> state(int c) {
    return {scalars_.data() + c,   bench_.first_row, kept_g_.stride, kept_g_[c * kShadows],
            kept_u_[c * kShadows], bench_.r[c],      g_[c],          u_[c]};
  }

  Workbench<T> bench_;
  Buffer<IdrScalars<T>> scalars_;
  Columns<T> kept_g_;
  Columns<T> kept_u_;
  Columns<T> g_;
  Columns<T> u_;
  Columns<T> v_;
  Columns<T> z_;
  Columns<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_idr, Idr)

}  // namespace strake::detail
