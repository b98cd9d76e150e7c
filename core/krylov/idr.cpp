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
  explicit Idr(const KrylovWorkspace<T>& work)
      : work_(work),
        scalars_(work.template scalars<IdrScalars<T>>()),
        kept_g_(work.space.device(), work.space.size(), work.width() * kShadows),
        kept_u_(work.space.device(), work.space.size(), work.width() * kShadows),
        g_(work.vectors()),
        u_(work.vectors()),
        v_(work.vectors()),
        z_(work.preconditioned_vectors()),
        best_(work.vectors()) {}

  void start() override {
    scalars_.zero();
    u_.zero();
    work_.reduce_and_finish([&](int c) { return IdrResidual<T>{state(c), nullptr}; });
  }

  void step() override {
    work_.each([&](int c) { return IdrOperand<T>{state(c), work_.iterate(c, best_), v_[c]}; });
    const MultiVectorView<const T> z = work_.precondition(v_, z_);
    work_.each([&](int c) { return IdrDirection<T>{state(c), z[c]}; });
    work_.matrix.apply(u_, g_);
    work_.reduce_and_finish([&](int c) { return IdrProject<T>{state(c)}; });
    work_.reduce_and_finish([&](int c) { return IdrResidual<T>{state(c), work_.controls + c}; });
  }

  void conclude() override {
    work_.each([&](int c) { return IdrConclude<T>{state(c), work_.iterate(c, best_)}; });
  }

 private:
  IdrState<T> state(int c) {
    return {scalars_.data() + c,   work_.first_row, kept_g_.stride, kept_g_[c * kShadows],
            kept_u_[c * kShadows], work_.r[c],      g_[c],          u_[c]};
  }

  KrylovWorkspace<T> work_;
  Buffer<IdrScalars<T>> scalars_;
  MultiVector<T> kept_g_;
  MultiVector<T> kept_u_;
  MultiVector<T> g_;
  MultiVector<T> u_;
  MultiVector<T> v_;
  MultiVector<T> z_;
  MultiVector<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_idr, Idr)

}  // namespace strake::detail
