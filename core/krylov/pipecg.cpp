#include "kernels/krylov/pipecg.hpp"

#include "core/krylov/methods.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Pipelined CG, after Ghysels and Vanroose. Beside r it keeps u = M⁻¹r and w = A·u by recurrences,
/// so a step's one sum travels while the next m and n are made:
///
///     p = u + beta·p    s = w + beta·s    q = m + beta·q    z = n + beta·z
///     x += alpha·p      r −= alpha·s      u −= alpha·q      w −= alpha·z
///     rho = rᴴu, wᴴu and ‖r‖, during m = M⁻¹w and n = A·m
///     beta = rho / previous rho    alpha = rho / (wᴴu − beta·rho / alpha)
///
/// It moves 18 vectors a step, so it pays only where sums are slow.
template <class T>
class PipeCg final : public Method {
 public:
  explicit PipeCg(const Workbench<T>& bench)
      : bench_(bench),
        scalars_(bench.template scalars<PipeCgScalars>()),
        u_(bench.vectors()),
        w_(bench.vectors()),
        p_(bench.vectors()),
        s_(bench.vectors()),
        q_(bench.vectors()),
        z_(bench.vectors()),
        m_(bench.preconditioned_vectors()),
        n_(bench.vectors()),
        best_(bench.vectors()) {}

  void start() override {
    scalars_.zero();
    for (Columns<T>* direction : {&p_, &s_, &q_, &z_}) direction->zero();
    const Block<const T> u = bench_.precondition(bench_.r, m_);
    bench_.each([&](int c) { return Copy<T>{u[c], u_[c]}; });
    bench_.matrix.apply(u_, w_);
    advance(false);
  }

  void step() override { advance(true); }

  void conclude() override {
    bench_.each([&](int c) {
      return ConcludeStep<T>{&scalars_.data()[c].last.alpha, bench_.iterate(c, best_), p_[c]};
    });
  }

  [[nodiscard]] bool always_descends() const override { return true; }

 private:
  void advance(bool updates) {
    bench_.reduce_during(
        [&](int c) {
          return PipeCgUpdate<T>{scalars_.data() + c,
                                 updates ? bench_.controls + c : nullptr,
                                 bench_.iterate(c, best_),
                                 {bench_.r[c], u_[c], w_[c], p_[c], s_[c], q_[c], z_[c]},
                                 bench_.preconditioned(w_, m_)[c],
                                 n_[c]};
        },
        [&] { bench_.matrix.apply(bench_.precondition(w_, m_), n_); });
  }

  Workbench<T> bench_;
  Buffer<PipeCgScalars> scalars_;
  Columns<T> u_;
  Columns<T> w_;
  Columns<T> p_;
  Columns<T> s_;
  Columns<T> q_;
  Columns<T> z_;
  Columns<T> m_;
  Columns<T> n_;
  Columns<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_pipecg, PipeCg)

}  // namespace strake::detail
