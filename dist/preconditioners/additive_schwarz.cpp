#include "dist/preconditioners/additive_schwarz.hpp"

#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
AdditiveSchwarz<T>::AdditiveSchwarz(Problem<T>& problem, int overlap, bool is_restricted)
    : problem_(problem),
      subdomain_(problem.matrix, overlap),
      is_restricted_(is_restricted),
      layers_(std::to_string(overlap)) {}

template <class T>
AdditiveSchwarz<T>::AdditiveSchwarz(Problem<T>& problem, const ChosenOverlap& overlap,
                                    bool is_restricted)
    : problem_(problem),
      subdomain_(problem.matrix, overlap.ghosts),
      is_restricted_(is_restricted),
      layers_(std::to_string(overlap.fewest_layers)) {
  if (overlap.most_layers > overlap.fewest_layers)
    layers_ += fmt::format(" to {}", overlap.most_layers);
}

template <class T>
SetUpResult AdditiveSchwarz<T>::update() {
  if (!std::exchange(has_values_, false)) subdomain_.update();
  return update_local();
}

template <class T>
void AdditiveSchwarz<T>::prepare_adjoint() {
  local().prepare_adjoint();
}

template <class T>
void AdditiveSchwarz<T>::reserve(int columns) {
  local().reserve(columns);
  const Routes& routes = subdomain_.halo().routes();
  if (routes.sends.empty() && routes.receives.empty()) return;
  const SubdomainLayout extent = subdomain_.extent();
  ghosts_ = {device(), extent.ghosts, columns};
  operand_ = {device(), extent.size(), columns};
  result_ = {device(), extent.size(), columns};
  exchange_.reset();
  exchange_ = std::make_unique<HaloExchange<T>>(subdomain_.halo(), columns);
}

template <class T>
void AdditiveSchwarz<T>::apply(MultiVectorView<const T> x, MultiVectorView<T> y) {
  run(x, y, false, true, !is_restricted_);
}

template <class T>
void AdditiveSchwarz<T>::apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) {
  run(x, y, true, !is_restricted_, true);
}

template <class T>
void AdditiveSchwarz<T>::run(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint,
                             bool reads_ghosts, bool adds_ghosts) {
  if (!exchange_) return apply_either(local(), is_adjoint, x, y);
  const SubdomainLayout extent = subdomain_.extent();
  if (reads_ghosts) {
    exchange_->start(x);
    exchange_->finish(ghosts_);
  }
  for (Count j = 0; j < x.columns; ++j) {
    if (!reads_ghosts) for_each(device(), extent.ghosts, Fill<T>{T{}, ghosts_[j]});
    for_each(device(), extent.size(), Extend<T>{extent, x[j], ghosts_[j], operand_[j]});
  }
  apply_either<T>(local(), is_adjoint, operand_, result_);
  for (Count j = 0; j < x.columns; ++j)
    for_each(device(), extent.size(), Separate<T>{extent, result_[j], y[j], ghosts_[j]});
  if (adds_ghosts) exchange_->add_back(ghosts_, y);
}

template <class T>
std::string AdditiveSchwarz<T>::describe_overlap() const {
  return fmt::format("{} Schwarz with overlap {}", is_restricted_ ? "restricted" : "additive",
                     layers_);
}

#define STRAKE_INSTANTIATE(T) template class AdditiveSchwarz<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
