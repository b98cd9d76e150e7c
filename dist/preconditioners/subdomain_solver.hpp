// A solver for a rank's subdomain, which is a problem of its own in a runtime of that rank alone.
#pragma once

#include <functional>

#include "dist/matrix/subdomain.hpp"
#include "dist/preconditioners/node.hpp"

namespace strake::detail {

/// The ranks use it together, so that a failure of one rank's solver reaches them all. A rank that
/// builds no solver takes every vector to zero. The first rank must build one.
template <class T>
class SubdomainSolver final : public Preconditioner<T> {
 public:
  using Factory = std::function<std::unique_ptr<SolverNode<T>>(Problem<T>&)>;

  /// Collective. The subdomain is one of the problem's matrix, and must outlive it.
  SubdomainSolver(const Problem<T>& whole, const Subdomain<T>& subdomain);

  /// Local. `make` gets the subdomain's problem, which has `decoupled_rows` as in Problem.
  void build(const Factory& make, Count decoupled_rows = 0);
  /// Collective. Takes up the subdomain's present values, and returns this rank's own result.
  SetUpResult update();
  /// The first rank's plan, since the report is the same on all.
  [[nodiscard]] Report::Plan describe(std::string role) const;

  void prepare_adjoint() override;
  void reserve(int columns) override;
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { run(x, y, false); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override { run(x, y, true); }
  [[nodiscard]] bool is_recordable() const override { return !uses_host_; }
  [[nodiscard]] bool is_heavy() const override { return is_heavy_; }

 private:
  void run(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint);

  Runtime& shared_;
  const Subdomain<T>& subdomain_;
  Buffer<T> mode_values_;  ///< The near-null vectors on the subdomain, until build() takes them.
  std::unique_ptr<Runtime> runtime_;
  std::unique_ptr<DistMatrix<T>> matrix_;
  std::optional<DistVectors<T>> modes_;
  std::unique_ptr<Problem<T>> problem_;
  std::unique_ptr<SolverNode<T>> node_;
  bool is_updated_ = false;
  bool uses_host_ = false;  ///< These two hold if they do on any rank.
  bool is_heavy_ = false;
  Report::Plan plan_;
};

}  // namespace strake::detail
