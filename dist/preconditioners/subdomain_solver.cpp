#include "dist/preconditioners/subdomain_solver.hpp"

namespace strake::detail {
namespace {

/// The serial runtime has shared any error with this rank alone. Throwing it anew lets the other
/// ranks learn of it.
template <class Body>
auto serially(Body body) {
  try {
    return body();
  } catch (const Error& error) {
    throw Error(error.code(), error.what());
  }
}

Report::Plan broadcast(HostCommunicator& comm, Report::Plan plan) {
  for (std::string* text : {&plan.role, &plan.name, &plan.details})
    *text = comm.broadcast(std::move(*text));
  plan.parts.resize(comm.broadcast(plan.parts.size()));
  for (Report::Plan& part : plan.parts) part = broadcast(comm, std::move(part));
  return plan;
}

}  // namespace

template <class T>
SubdomainSolver<T>::SubdomainSolver(const Problem<T>& whole, const Subdomain<T>& subdomain)
    : shared_(whole.matrix.runtime), subdomain_(subdomain) {
  if (whole.near_nullspace == nullptr) return;
  Device& device = shared_.device();
  const MultiVectorView<const T> given = whole.near_nullspace->view();
  const SubdomainLayout extent = subdomain.extent();
  mode_values_ = {device, extent.size() * given.columns};
  Buffer<T> ghosts(device, extent.ghosts);
  for (Count j = 0; j < given.columns; ++j) {
    subdomain.halo().fetch(given[j], ghosts.data());
    for_each(device, extent.size(),
             Extend<T>{extent, given[j], ghosts.data(), mode_values_.data() + j * extent.size()});
  }
}

template <class T>
void SubdomainSolver<T>::build(const Factory& make, Count decoupled_rows) {
  serially([&] {
    Device& device = shared_.device();
    const CsrView<T> local = subdomain_.matrix();
    const Partition rows = Partition::even(local.rows, 1);
    SplitRows<T> blocks{copy_of(device, local), {{device, 1}, {}, {}, {}}, {}};
    blocks.halo.offsets.zero();
    runtime_ = shared_.serial();
    matrix_ = std::make_unique<DistMatrix<T>>(*runtime_, rows, rows, std::move(blocks));
    problem_ = std::make_unique<Problem<T>>(*matrix_, decoupled_rows);
    if (const Count values = mode_values_.size(); values > 0) {
      modes_.emplace(*runtime_, rows, values / local.rows).values = std::move(mode_values_);
      problem_->near_nullspace = &*modes_;
    }
    node_ = make(*problem_);
  });
}

template <class T>
SetUpResult SubdomainSolver<T>::update() {
  SetUpResult own = serially([&] {
    if (!node_) return SetUpResult();
    if (std::exchange(is_updated_, true)) {
      Buffer<T>& values = matrix_->split.local.values;
      shared_.device().copy(values.data(), subdomain_.matrix().values, values.bytes(),
                            Stream::main);
      problem_->update();
    }
    return node_->update();
  });
  HostCommunicator& comm = shared_.comm();
  uses_host_ = comm.any(node_ && !node_->is_recordable());
  is_heavy_ = comm.any(node_ && node_->is_heavy());
  plan_ = broadcast(comm, node_ ? node_->describe() : Report::Plan());
  return own;
}

template <class T>
Report::Plan SubdomainSolver<T>::describe(std::string role) const {
  Report::Plan plan = plan_;
  plan.role = std::move(role);
  return plan;
}

template <class T>
void SubdomainSolver<T>::prepare_adjoint() {
  if (node_) serially([&] { node_->prepare_adjoint(); });
}

template <class T>
void SubdomainSolver<T>::reserve(int columns) {
  if (node_) serially([&] { node_->reserve(columns); });
}

template <class T>
void SubdomainSolver<T>::run(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint) {
  const auto body = [&] {
    if (node_) return serially([&] { apply_either<T>(*node_, is_adjoint, x, y); });
    for (Count j = 0; j < y.columns; ++j)
      for_each(shared_.device(), subdomain_.extent().size(), Fill<T>{T{}, y[j]});
  };
  // Work on the host can fail, which all ranks must know before their next exchange.
  uses_host_ ? shared_.comm().collectively(body) : body();
}

#define STRAKE_INSTANTIATE(T) template class SubdomainSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
