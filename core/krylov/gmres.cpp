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
  Gmres(const Workbench<T>& bench, bool flexible)
      : bench_(bench),
        space_(bench.space),
        capacity_(bench.restart),
        groups_(static_cast<int>(ceil_div(capacity_, GmresProject<T>::kVectors))),
        keeps_(flexible && bench.preconditioner != nullptr),
        stride_(ceil_div(space_.size(), kWarpSize) * kWarpSize),
        scalars_(space_.device(), 1),
        small_(space_.device(), Count{capacity_} * (capacity_ + 3) + 1),
        projections_(space_.device(), Count{groups_} * GmresProject<T>::kVectors),
        basis_(space_.device(), stride_ * capacity_),
        kept_(space_.device(), keeps_ ? stride_ * capacity_ : 0),
        v_(space_.vector<T>()),
        z_(bench.preconditioned_vector()) {
    projections_.zero();  // Summed over ranks whole, used or not.
  }

  void start() override { space_.reduce_and_finish(GmresStart<T>{hessenberg(), w()}); }

  void step() override {
    space_.each(GmresExtend<T>{scalars_.data(), basis(), w(), v_.data()});
    const T* z = bench_.precondition(v_.data(), z_);
    if (keeps_) space_.each(GmresKeep<T>{scalars_.data(), kept(), z});
    bench_.matrix.apply({z}, {w()});
    orthogonalise(false);
    orthogonalise(true);
  }

  void conclude() override {
    for_each(space_.device(), 1, GmresBackSubstitute<T>{hessenberg()});
    if (keeps_ || bench_.preconditioner == nullptr) {
      space_.each(GmresCombine<T>{hessenberg(), keeps_ ? kept() : basis(), bench_.x});
    } else {
      space_.each(GmresCombine<T>{hessenberg(), basis(), v_.data()});
      bench_.preconditioner->apply({v_.data()}, {bench_.x});
    }
  }

 private:
  void orthogonalise(bool is_second_pass) {
    auto* sums = reinterpret_cast<double*>(projections_.data());
    reduce(space_.device(), space_.size(),
           GmresProject<T>{scalars_.data(), basis(), w(), is_second_pass}, sums, groups_);
    space_.communicator().sum(sums, capacity_ * kParts<T>);
    space_.reduce_and_finish(GmresSubtract<T>{hessenberg(), bench_.control, basis(),
                                              projections_.data(), w(), is_second_pass});
  }

  [[nodiscard]] T* w() const { return bench_.r; }
  Basis<T> basis() { return {basis_.data(), stride_}; }
  Basis<T> kept() { return {kept_.data(), stride_}; }
  Hessenberg<T> hessenberg() {
    Wide<T>* cosines = small_.data() + Count{capacity_} * capacity_;
    Wide<T>* sines = cosines + capacity_;
    return {scalars_.data(), capacity_, small_.data(), cosines, sines, sines + capacity_};
  }

  Workbench<T> bench_;
  VectorSpace& space_;
  int capacity_;
  int groups_;
  bool keeps_;
  Count stride_;
  Buffer<GmresScalars> scalars_;
  Buffer<Wide<T>> small_;
  Buffer<Wide<T>> projections_;
  Buffer<T> basis_;
  Buffer<T> kept_;
  Buffer<T> v_;
  Buffer<T> z_;
};

}  // namespace

template <class T>
std::unique_ptr<Method> make_gmres(const Workbench<T>& bench) {
  return std::make_unique<Gmres<T>>(bench, false);
}

template <class T>
std::unique_ptr<Method> make_fgmres(const Workbench<T>& bench) {
  return std::make_unique<Gmres<T>>(bench, true);
}

#define STRAKE_INSTANTIATE(T)           \
  template MakeMethod<T> make_gmres<T>; \
  template MakeMethod<T> make_fgmres<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
