// Preconditioned conjugate gradients (CG), for Hermitian definite A and M. Each iterate minimises
// the A-norm of the error over the Krylov space:
//
//     z = M⁻¹r    rho = rᴴz    beta = rho / previous rho    p = z + beta·p
//     q = A·p     alpha = rho / pᴴq    x += alpha·p    r −= alpha·q
//
// Flexible CG allows M to change from step to step. It takes beta = −Re(qᴴz) / pᴴq with the
// previous p and q, so that Re(qᴴp) = 0 for the new p. For real data that is A-conjugacy.
//
// With a diagonal M, z is never stored. A step then takes three kernels and two reductions, and
// reads or writes ten vectors besides the product (eight with no M).
//
// After Hestenes and Stiefel, J. Res. Nat. Bur. Standards 49 (1952), and Notay, SIAM J. Sci.
// Comput. 22 (2000), as described in the documentation of Krylov.jl's cg and PETSc's KSPFCG.
#include "kernels/krylov/cg.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

template <class T>
class Cg final : public Method {
 public:
  Cg(const KrylovWorkspace<T>& work, bool flexible)
      : work_(work),
        fused_(work.preconditioner == nullptr || work.preconditioner->is_diagonal()),
        flexible_(flexible && !fused_),
        diagonal_(work.preconditioner != nullptr ? work.preconditioner->diagonal() : nullptr),
        scalars_(work.template scalars<CgScalars>()),
        curvatures_(work.template scalars<double>(kParts<T>)),
        p_(work.vectors()),
        q_(work.vectors()),
        z_(flexible_ ? work.vectors() : MultiVector<T>()),
        best_(work.vectors()) {}

  void start() override {
    scalars_.zero();
    p_.zero();
    if (flexible_) q_.zero();
    if (fused_) compute_beta();
  }

  void step() override {
    if (!fused_) {
      work_.precondition(work_.r, stored_z());
      compute_beta();
    }
    work_.each([&](int c) {
      return CgDirection<T>{scalars(c), work_.iterate(c, best_), z(c), p_[c]};
    });
    work_.multiply_and_dot(p_, q_, p_, curvatures_.data());
    work_.reduce_and_finish([&](int c) {
      return CgResidual<T>{.scalars = scalars(c),
                           .control = work_.controls + c,
                           .curvature = curvatures_.data() + c * kParts<T>,
                           .q = q_[c],
                           .diagonal = diagonal_,
                           .r = work_.r[c],
                           .computes_rho = fused_};
    });
  }

  void conclude() override {
    work_.each([&](int c) {
      return ConcludeStep<T>{&scalars(c)->alpha, work_.iterate(c, best_), p_[c]};
    });
  }

  [[nodiscard]] bool always_descends() const override { return true; }

 private:
  /// z shares the storage of q, except in flexible CG, whose beta needs the previous q.
  [[nodiscard]] MultiVectorView<T> stored_z() const { return flexible_ ? z_ : q_; }
  [[nodiscard]] Preconditioned<T> z(int c) const {
    return {fused_ ? work_.r[c] : stored_z()[c], diagonal_};
  }
  CgScalars* scalars(int c) { return scalars_.data() + c; }

  void compute_beta() {
    if (flexible_) {
      work_.reduce_and_finish([&](int c) {
        return FlexibleCgBeta<T>{scalars(c), work_.r[c], z_[c], q_[c]};
      });
    } else {
      work_.reduce_and_finish([&](int c) { return CgBeta<T>{scalars(c), work_.r[c], z(c)}; });
    }
  }

  KrylovWorkspace<T> work_;
  bool fused_;  ///< M is diagonal or absent, so the vector updates apply it themselves.
  bool flexible_;
  const T* diagonal_;
  Buffer<CgScalars> scalars_;
  Buffer<double> curvatures_;
  MultiVector<T> p_;
  MultiVector<T> q_;
  MultiVector<T> z_;
  MultiVector<T> best_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_cg, Cg, false)
STRAKE_DEFINE_METHOD(make_fcg, Cg, true)

}  // namespace strake::detail
