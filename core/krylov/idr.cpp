// IDR(s) with s = 4 and right preconditioning, in its biorthogonal form, for a general nonsingular
// A. The columns of P are s random shadow vectors, and G = A·U. A cycle has s + 1 steps, of which
// step k ≤ s makes r orthogonal to the k-th shadow vector:
//
//     c = (PᴴG)⁻¹·Pᴴr    u = U·c + omega·M⁻¹(r − G·c)    g = A·u
//     make g orthogonal to the earlier shadow vectors, and update u to keep g = A·u
//     store u and g as column k of U and G    beta = pₖᴴr / pₖᴴg    x += beta·u    r −= beta·g
//
// The last step of a cycle, with which a run also starts, reduces the dimension: it takes u = M⁻¹r
// and beta = omega, which it chooses anew. Each step has one product and two reductions.
//
// After van Gijzen and Sonneveld, Algorithm 913, ACM Trans. Math. Softw. 38 (2011), as described in
// the documentation of Ginkgo's Idr.
#include "kernels/krylov/idr.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

template <class T>
class Idr final : public Method {
 public:
  explicit Idr(const KrylovWorkspace<T>& work)
      : work_(work),
        scalars_(work.template scalars<IdrScalars<T>>()),
        g_basis_(work.space.device(), work.space.size(), work.width() * kShadows),
        u_basis_(work.space.device(), work.space.size(), work.width() * kShadows),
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
    return {.scalars = scalars_.data() + c,
            .first_row = work_.first_row,
            .stride = g_basis_.stride,
            .g_basis = g_basis_[c * kShadows],
            .u_basis = u_basis_[c * kShadows],
            .r = work_.r[c],
            .g = g_[c],
            .u = u_[c]};
  }

  KrylovWorkspace<T> work_;
  Buffer<IdrScalars<T>> scalars_;
  MultiVector<T> g_basis_;
  MultiVector<T> u_basis_;
  MultiVector<T> g_;
  MultiVector<T> u_;
  MultiVector<T> v_;
  MultiVector<T> z_;
  MultiVector<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_idr, Idr)

}  // namespace strake::detail
