// Pipelined CG, which equals CG in exact arithmetic but has one reduction in a step. Recurrences
// maintain u = M⁻¹r and w = A·u, so the reduction can overlap the preconditioner and the product:
//
//     p = u + beta·p    s = w + beta·s    q = m + beta·q    z = n + beta·z
//     x += alpha·p      r −= alpha·s      u −= alpha·q      w −= alpha·z
//     reduce rho = rᴴu, wᴴu and ‖r‖ while computing m = M⁻¹w and n = A·m
//     beta = rho / previous rho    alpha = rho / (wᴴu − beta·rho / alpha)
//
// A step reads or writes 18 vectors, so the method pays only where reductions are slow.
//
// After Ghysels and Vanroose, Parallel Computing 40 (2014), as described in the documentation of
// PETSc's KSPPIPECG.
#include "kernels/krylov/pipecg.hpp"

#include "core/krylov/methods.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

template <class T>
class PipeCg final : public Method {
 public:
  explicit PipeCg(const KrylovWorkspace<T>& work)
      : work_(work),
        scalars_(work.template scalars<PipeCgScalars>()),
        u_(work.vectors()),
        w_(work.vectors()),
        p_(work.vectors()),
        s_(work.vectors()),
        q_(work.vectors()),
        z_(work.vectors()),
        m_(work.preconditioned_vectors()),
        n_(work.vectors()),
        best_(work.vectors()) {}

  void start() override {
    scalars_.zero();
    for (MultiVector<T>* direction : {&p_, &s_, &q_, &z_}) direction->zero();
    const MultiVectorView<const T> u = work_.precondition(work_.r, m_);
    work_.each([&](int c) { return Copy<T>{u[c], u_[c]}; });
    work_.matrix.apply(u_, w_);
    advance(false);
  }

  void step() override { advance(true); }

  void conclude() override {
    work_.each([&](int c) {
      return ConcludeStep<T>{&scalars_.data()[c].last.alpha, work_.iterate(c, best_), p_[c]};
    });
  }

  [[nodiscard]] bool always_descends() const override { return true; }

 private:
  void advance(bool updates) {
    work_.reduce_during(
        [&](int c) {
          return PipeCgUpdate<T>{scalars_.data() + c,
                                 updates ? work_.controls + c : nullptr,
                                 work_.iterate(c, best_),
                                 {work_.r[c], u_[c], w_[c], p_[c], s_[c], q_[c], z_[c]},
                                 work_.preconditioned(w_, m_)[c],
                                 n_[c]};
        },
        [&] { work_.matrix.apply(work_.precondition(w_, m_), n_); });
  }

  KrylovWorkspace<T> work_;
  Buffer<PipeCgScalars> scalars_;
  MultiVector<T> u_;
  MultiVector<T> w_;
  MultiVector<T> p_;
  MultiVector<T> s_;
  MultiVector<T> q_;
  MultiVector<T> z_;
  MultiVector<T> m_;
  MultiVector<T> n_;
  MultiVector<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_pipecg, PipeCg)

}  // namespace strake::detail
