#include "kernels/krylov/tfqmr.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

/// Freund's transpose-free QMR, preconditioned on the right, for any nonsingular A. It smooths the
/// two half steps of CGS, whose residual is w:
///
///     y = w + beta·y    u = A·M⁻¹y    v = u + beta·(previous u + beta·v)    alpha = rho / r̂ᴴv
///     twice: d += alpha·M⁻¹y    w −= alpha·u    c = tau² / (tau² + ‖w‖²)    tau² = c·‖w‖²
///            x += c·d    d −= c·d    r += c·(w − r)
///     between them: y −= alpha·v    u = A·M⁻¹y
///     beta = r̂ᴴw / rho    rho = r̂ᴴw
///
/// It stops on r itself rather than on the usual bound. A step has two products and four sums.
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
    return {scalars_.data() + c, work_.first_row, work_.r[c], w_[c], y_[c], u_[c], v_[c], d_[c],
            pending_[c]};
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
