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
  explicit Tfqmr(const Workbench<T>& bench)
      : bench_(bench),
        scalars_(bench.template scalars<TfqmrScalars<T>>()),
        w_(bench.vectors()),
        y_(bench.vectors()),
        u_(bench.vectors()),
        v_(bench.vectors()),
        d_(bench.vectors()),
        z_(bench.preconditioned_vectors()),
        pending_(bench.vectors()),
        best_(bench.vectors()) {}

  void start() override {
    bench_.reduce_and_finish([&](int c) { return TfqmrStart<T>{state(c)}; });
  }

  void step() override {
    bench_.each([&](int c) { return TfqmrDirection<T>{state(c), bench_.iterate(c, best_)}; });
    for (const bool is_first : {true, false}) {
      const Block<const T> z = bench_.precondition(y_, z_);
      bench_.matrix.apply(z, u_);
      if (is_first) bench_.reduce_and_finish([&](int c) { return TfqmrAlpha<T>{state(c)}; });
      bench_.reduce_and_finish([&](int c) { return TfqmrHalfStep<T>{state(c), z[c], is_first}; });
    }
    bench_.reduce_and_finish([&](int c) {
      return TfqmrResidual<T>{state(c), bench_.controls + c};
    });
  }

  void conclude() override {
    bench_.each([&](int c) {
      return ConcludeStep<T>{nullptr, bench_.iterate(c, best_), pending_[c]};
    });
  }

 private:
  TfqmrState<T> state(int c) {
    return {scalars_.data() + c, bench_.first_row, bench_.r[c], w_[c], y_[c], u_[c], v_[c], d_[c],
            pending_[c]};
  }

  Workbench<T> bench_;
  Buffer<TfqmrScalars<T>> scalars_;
  Columns<T> w_;
  Columns<T> y_;
  Columns<T> u_;
  Columns<T> v_;
  Columns<T> d_;
  Columns<T> z_;
  Columns<T> pending_;
  Columns<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_tfqmr, Tfqmr)

}  // namespace strake::detail
