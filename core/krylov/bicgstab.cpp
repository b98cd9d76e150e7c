// BiCGStab with right preconditioning, for a general nonsingular A. Each step is one of BiCG,
// followed by a one-dimensional minimisation of the residual. With the shadow residual r̂:
//
//     p = r + beta·(p − omega·v)    v = A·M⁻¹p    alpha = rho / r̂ᴴv    s = r − alpha·v
//     t = A·M⁻¹s    omega = tᴴs / tᴴt    x += alpha·M⁻¹p + omega·M⁻¹s    r = s − omega·t
//     beta = (r̂ᴴr / rho)·(alpha / omega)    rho = r̂ᴴr
//
// It starts with r̂ = p = r, and restarts in the same way after a breakdown. A step has two
// products, two applications of M and three reductions, and reads or writes 18 vectors besides.
//
// After van der Vorst, SIAM J. Sci. Stat. Comput. 13 (1992), as described in the documentation of
// Krylov.jl's bicgstab.
#include "kernels/krylov/bicgstab.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

template <class T>
class Bicgstab final : public Method {
 public:
  explicit Bicgstab(const KrylovWorkspace<T>& work)
      : work_(work),
        scalars_(work.template scalars<BicgstabScalars<T>>()),
        dots_(work.template scalars<double>(kParts<T>)),
        shadow_(work.vectors()),
        p_(work.vectors()),
        v_(work.vectors()),
        s_(work.vectors()),
        t_(work.vectors()),
        best_(work.vectors()),
        preconditioned_p_(work.preconditioned_vectors()),
        preconditioned_s_(work.preconditioned_vectors()) {}

  void start() override {
    work_.reduce_and_finish([&](int c) { return BicgstabStart<T>{scalars(c), work_.r[c]}; });
  }

  void step() override {
    const MultiVectorView<T> r = work_.r;
    work_.each([&](int c) {
      return BicgstabDirection<T>{update(c), work_.iterate(c, best_), r[c], v_[c], shadow_[c],
                                  p_[c]};
    });
    work_.multiply_and_dot(work_.precondition(p_, preconditioned_p_), v_, shadow_, dots_.data());
    work_.each([&](int c) { return BicgstabHalfStep<T>{scalars(c), dot(c), r[c], v_[c], s_[c]}; });
    work_.matrix.apply(work_.precondition(s_, preconditioned_s_), t_);
    work_.reduce_and_finish([&](int c) {
      return BicgstabOmega<T>{scalars(c), dot(c), s_[c], t_[c]};
    });
    work_.reduce_and_finish([&](int c) {
      return BicgstabResidual<T>{scalars(c), work_.controls + c, s_[c], t_[c], shadow_[c], r[c]};
    });
  }

  void conclude() override {
    work_.each([&](int c) { return BicgstabConclude<T>{update(c), work_.iterate(c, best_)}; });
  }

 private:
  BicgstabScalars<T>* scalars(int c) { return scalars_.data() + c; }
  const double* dot(int c) { return dots_.data() + c * kParts<T>; }
  BicgstabUpdate<T> update(int c) {
    return {scalars(c), work_.preconditioned(p_, preconditioned_p_)[c],
            work_.preconditioned(s_, preconditioned_s_)[c]};
  }

  KrylovWorkspace<T> work_;
  Buffer<BicgstabScalars<T>> scalars_;
  Buffer<double> dots_;
  MultiVector<T> shadow_;
  MultiVector<T> p_;
  MultiVector<T> v_;
  MultiVector<T> s_;
  MultiVector<T> t_;
  MultiVector<T> best_;
  MultiVector<T> preconditioned_p_;
  MultiVector<T> preconditioned_s_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_bicgstab, Bicgstab)

}  // namespace strake::detail
