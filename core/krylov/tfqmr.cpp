// Transpose-free QMR (TFQMR) with right preconditioning, for a general nonsingular A. It applies
// quasi-minimal residual smoothing to the two half steps of CGS. Here w is the residual of CGS, d
// is the CGS iterate minus x, and r̂ is a random shadow vector:
//
//     y = w + beta·y    u = A·M⁻¹y    v = u + beta·(previous u + beta·v)    alpha = rho / r̂ᴴv
//     twice: d += alpha·M⁻¹y    w −= alpha·u
//            weight = tau² / (tau² + ‖w‖²)    tau² = weight·‖w‖²
//            x += weight·d    d −= weight·d    r += weight·(w − r)
//     between the half steps: y −= alpha·v    u = A·M⁻¹y
//     beta = r̂ᴴw / rho    rho = r̂ᴴw
//
// The stopping test uses ‖r‖ itself rather than the usual upper bound from tau. A step has two
// products and four reductions.
//
// After Freund, SIAM J. Sci. Comput. 14 (1993), as described in the documentation of PETSc's
// KSPTFQMR.
#include "kernels/krylov/tfqmr.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

template <class T>
class Tfqmr final : public Method {
 public:
  explicit Tfqmr(const KrylovWorkspace<T>& work)
      : work_(work),
        scalars_(work.template scalars<TfqmrScalars<T>>()),
        w_(work.vectors()),
        y_(work.vectors()),
        u_(work.vectors()),
        v_(work.vectors()),
        d_(work.vectors()),
        z_(work.preconditioned_vectors()),
        pending_(work.vectors()),
        best_(work.vectors()) {}

  void start() override {
    work_.reduce_and_finish([&](int c) { return TfqmrStart<T>{state(c)}; });
  }

  void step() override {
    work_.each([&](int c) { return TfqmrDirection<T>{state(c), work_.iterate(c, best_)}; });
    for (const bool is_first : {true, false}) {
      const MultiVectorView<const T> z = work_.precondition(y_, z_);
      work_.matrix.apply(z, u_);
      if (is_first) work_.reduce_and_finish([&](int c) { return TfqmrAlpha<T>{state(c)}; });
      work_.reduce_and_finish([&](int c) { return TfqmrHalfStep<T>{state(c), z[c], is_first}; });
    }
    work_.reduce_and_finish([&](int c) { return TfqmrResidual<T>{state(c), work_.controls + c}; });
  }

  void conclude() override {
    work_.each([&](int c) {
      return ConcludeStep<T>{nullptr, work_.iterate(c, best_), pending_[c]};
    });
  }

 private:
  TfqmrState<T> state(int c) {
    return {.scalars = scalars_.data() + c,
            .first_row = work_.first_row,
            .r = work_.r[c],
            .w = w_[c],
            .y = y_[c],
            .u = u_[c],
            .v = v_[c],
            .d = d_[c],
            .pending = pending_[c]};
  }

  KrylovWorkspace<T> work_;
  Buffer<TfqmrScalars<T>> scalars_;
  MultiVector<T> w_;
  MultiVector<T> y_;
  MultiVector<T> u_;
  MultiVector<T> v_;
  MultiVector<T> d_;
  MultiVector<T> z_;
  MultiVector<T> pending_;
  MultiVector<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_tfqmr, Tfqmr)

}  // namespace strake::detail
