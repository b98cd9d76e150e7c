// One cycle of GMRES with right preconditioning; the driver's next run is the restart. The Arnoldi
// process builds an orthonormal basis V and an upper Hessenberg matrix H, from v₁ = r / ‖r‖:
//
//     w = A·M⁻¹vⱼ    h = Vᴴw    w −= V·h    vⱼ₊₁ = w / ‖w‖    column j of H is (h, ‖w‖)
//     at the end, y minimises ‖‖r‖·e₁ − H·y‖, and x = M⁻¹V·y
//
// Flexible GMRES stores each zⱼ = M⁻¹vⱼ and takes x = Z·y, so M may change from step to step.
//
// Orthogonalisation is by classical Gram-Schmidt, which reads the basis twice in a step. It is
// repeated if the estimated loss of orthogonality is too large; see GmresSubtract. Either way a
// step has two sums over the ranks, since each set of projections travels with a norm.
//
// After Saad and Schultz, SIAM J. Sci. Stat. Comput. 7 (1986), and Saad, SIAM J. Sci. Comput. 14
// (1993), as described in the documentation of Krylov.jl's gmres and fgmres.
#include "kernels/krylov/gmres.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

template <class T>
class Gmres final : public Method {
 public:
  Gmres(const KrylovWorkspace<T>& work, bool flexible)
      : work_(work),
        capacity_(work.restart),
        groups_(static_cast<int>(ceil_div(capacity_ + 1, GmresProject<T>::kVectors))),
        flexible_(flexible && work.preconditioner != nullptr),
        stride_(ceil_div(work.space.size(), kWarpSize) * kWarpSize),
        scalars_(work.template scalars<GmresScalars>()),
        hessenberg_storage_(work.template scalars<Wide<T>>(hessenberg_size())),
        projections_(work.template scalars<Wide<T>>(Count{groups_} * GmresProject<T>::kVectors)),
        kept_rhs_(work.template scalars<Wide<T>>(capacity_)),
        basis_(work.template scalars<T>(stride_ * capacity_)),
        z_basis_(work.template scalars<T>(flexible_ ? stride_ * capacity_ : 0)),
        v_(work.vectors()),
        z_(work.preconditioned_vectors()) {}

  void start() override {
    projections_.zero();  // The reduction over ranks includes the unused entries.
    work_.reduce_and_finish([&](int c) { return GmresStart<T>{hessenberg(c), w(c)}; });
  }

  void step() override {
    work_.each([&](int c) {
      return GmresExtend<T>{scalars(c), basis(c), projections(c), w(c), v_[c]};
    });
    const MultiVectorView<const T> z = work_.precondition(v_, z_);
    if (flexible_) work_.each([&](int c) { return GmresStoreZ<T>{scalars(c), z_basis(c), z[c]}; });
    work_.matrix.apply(z, work_.r);
    project(false);
    work_.reduce_and_finish_locally([&](int c) {
      return GmresSubtract<T>{hessenberg(c), basis(c), projections(c), w(c)};
    });
    project(true);
    work_.each(1, [&](int c) {
      return GmresAppend<T>{hessenberg(c), work_.controls + c, projections(c)};
    });
  }

  void conclude() override {
    const bool combination_is_x = flexible_ || work_.preconditioner == nullptr;
    work_.each(1, [&](int c) { return GmresBackSubstitute<T>{hessenberg(c)}; });
    work_.each([&](int c) {
      return GmresCombine<T>{hessenberg(c), flexible_ ? z_basis(c) : basis(c),
                             combination_is_x ? work_.x[c] : v_[c]};
    });
    if (!combination_is_x) work_.precondition(v_, work_.x);
  }

  /// Back substitution overwrites the right-hand side of the least-squares problem.
  void preview() override {
    const auto copy = [&](Wide<T>* to, const Wide<T>* from) {
      work_.space.device().copy(to, from, capacity_ * sizeof(Wide<T>), Stream::main);
    };
    const auto kept = [&](int c) { return kept_rhs_.data() + Count{c} * capacity_; };
    work_.each_column([&](int c) { copy(kept(c), hessenberg(c).rhs); });
    conclude();
    work_.each_column([&](int c) { copy(hessenberg(c).rhs, kept(c)); });
  }

 private:
  void project(bool is_second_pass) {
    VectorSpace& space = work_.space;
    work_.each_column([&](int c) {
      reduce(space.device(), space.size(),
             GmresProject<T>{scalars(c), basis(c), w(c), is_second_pass},
             reinterpret_cast<double*>(projections(c)), groups_);
    });
    static_assert((kMaxRestart + GmresProject<T>::kVectors) * kMaxRightHandSides * kParts<T> <=
                  Communicator::kMostSums);
    space.communicator().sum(reinterpret_cast<double*>(projections(0)),
                             static_cast<int>(projections_.size()) * kParts<T>);
  }

  /// The size of R, the cosines, the sines and the right-hand side together.
  [[nodiscard]] Count hessenberg_size() const { return Count{capacity_} * (capacity_ + 3) + 1; }
  [[nodiscard]] T* w(int c) const { return work_.r[c]; }
  GmresScalars* scalars(int c) { return scalars_.data() + c; }
  Wide<T>* projections(int c) {
    return projections_.data() + c * groups_ * GmresProject<T>::kVectors;
  }
  Basis<T> basis(int c) { return {basis_.data() + c * stride_ * capacity_, stride_}; }
  Basis<T> z_basis(int c) { return {z_basis_.data() + c * stride_ * capacity_, stride_}; }
  Hessenberg<T> hessenberg(int c) {
    Wide<T>* triangle = hessenberg_storage_.data() + c * hessenberg_size();
    Wide<T>* cosines = triangle + Count{capacity_} * capacity_;
    Wide<T>* sines = cosines + capacity_;
    return {.scalars = scalars(c),
            .capacity = capacity_,
            .triangle = triangle,
            .cosines = cosines,
            .sines = sines,
            .rhs = sines + capacity_};
  }

  KrylovWorkspace<T> work_;
  int capacity_;  ///< The restart length.
  int groups_;
  bool flexible_;
  Count stride_;
  Buffer<GmresScalars> scalars_;
  Buffer<Wide<T>> hessenberg_storage_;
  Buffer<Wide<T>> projections_;
  Buffer<Wide<T>> kept_rhs_;
  Buffer<T> basis_;
  Buffer<T> z_basis_;
  MultiVector<T> v_;
  MultiVector<T> z_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_gmres, Gmres, false)
STRAKE_DEFINE_METHOD(make_fgmres, Gmres, true)

}  // namespace strake::detail
