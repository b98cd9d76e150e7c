#include "kernels/krylov/gmres.hpp"

#include "core/krylov/methods.hpp"

namespace strake::detail {
namespace {

/// One cycle of GMRES, preconditioned on the right; the driver's next run is the restart.
///
///     w = A·M⁻¹vⱼ    h = Vᴴw    w −= V·h    vⱼ₊₁ = w / ‖w‖
///     at the end: y minimises ‖‖r‖·e₁ − H·y‖, and x = M⁻¹V·y
///
/// The flexible variant keeps each M⁻¹vⱼ, so M may change from step to step. Classical Gram-Schmidt
/// reads the basis twice a step, and twice more once orthogonality is at risk.
template <class T>
class Gmres final : public Method {
 public:
  Gmres(const KrylovWorkspace<T>& work, bool flexible)
      : work_(work),
        capacity_(work.restart),
        groups_(static_cast<int>(ceil_div(capacity_, GmresProject<T>::kVectors))),
        keeps_(flexible && work.preconditioner != nullptr),
        stride_(ceil_div(work.space.size(), kWarpSize) * kWarpSize),
        scalars_(work.template scalars<GmresScalars>()),
        small_(work.template scalars<Wide<T>>(small_size())),
        projections_(work.template scalars<Wide<T>>(Count{groups_} * GmresProject<T>::kVectors)),
        basis_(work.template scalars<T>(stride_ * capacity_)),
        kept_(work.template scalars<T>(keeps_ ? stride_ * capacity_ : 0)),
        v_(work.vectors()),
        z_(work.preconditioned_vectors()) {}

  void start() override {
    projections_.zero();  // Summed over ranks whole, used or not.
    work_.reduce_and_finish([&](int c) { return GmresStart<T>{hessenberg(c), w(c)}; });
  }

  void step() override {
    work_.each([&](int c) { return GmresExtend<T>{scalars(c), basis(c), w(c), v_[c]}; });
    const MultiVectorView<const T> z = work_.precondition(v_, z_);
    if (keeps_) work_.each([&](int c) { return GmresKeep<T>{scalars(c), kept(c), z[c]}; });
    work_.matrix.apply(z, work_.r);
    orthogonalise(false);
    orthogonalise(true);
  }

  void conclude() override {
    const bool is_direct = keeps_ || work_.preconditioner == nullptr;
    work_.each(1, [&](int c) { return GmresBackSubstitute<T>{hessenberg(c)}; });
    work_.each([&](int c) {
      return GmresCombine<T>{hessenberg(c), keeps_ ? kept(c) : basis(c),
                             is_direct ? work_.x[c] : v_[c]};
    });
    if (!is_direct) work_.precondition(v_, work_.x);
  }

 private:
  void orthogonalise(bool is_second_pass) {
    VectorSpace& space = work_.space;
    work_.each_column([&](int c) {
      reduce(space.device(), space.size(),
             GmresProject<T>{scalars(c), basis(c), w(c), is_second_pass},
             reinterpret_cast<double*>(projections(c)), groups_);
    });
    static_assert((kLongestRestart + GmresProject<T>::kVectors) * kWidestBlock * kParts<T> <=
                  Communicator::kMostSums);
    space.communicator().sum(reinterpret_cast<double*>(projections(0)),
                             static_cast<int>(projections_.size()) * kParts<T>);
    work_.reduce_and_finish([&](int c) {
      return GmresSubtract<T>{hessenberg(c), work_.controls + c, basis(c), projections(c),
                              w(c),          is_second_pass};
    });
  }

  [[nodiscard]] Count small_size() const { return Count{capacity_} * (capacity_ + 3) + 1; }
  [[nodiscard]] T* w(int c) const { return work_.r[c]; }
  GmresScalars* scalars(int c) { return scalars_.data() + c; }
  Wide<T>* projections(int c) {
    return projections_.data() + c * groups_ * GmresProject<T>::kVectors;
  }
  Basis<T> basis(int c) { return {basis_.data() + c * stride_ * capacity_, stride_}; }
  Basis<T> kept(int c) { return {kept_.data() + c * stride_ * capacity_, stride_}; }
  Hessenberg<T> hessenberg(int c) {
    Wide<T>* triangle = small_.data() + c * small_size();
    Wide<T>* cosines = triangle + Count{capacity_} * capacity_;
    Wide<T>* sines = cosines + capacity_;
    return {scalars(c), capacity_, triangle, cosines, sines, sines + capacity_};
  }

  KrylovWorkspace<T> work_;
  int capacity_;
  int groups_;
  bool keeps_;
  Count stride_;
  Buffer<GmresScalars> scalars_;
  Buffer<Wide<T>> small_;
  Buffer<Wide<T>> projections_;
  Buffer<T> basis_;
  Buffer<T> kept_;
  MultiVector<T> v_;
  MultiVector<T> z_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_gmres, Gmres, false)
STRAKE_DEFINE_METHOD(make_fgmres, Gmres, true)

}  // namespace strake::detail
