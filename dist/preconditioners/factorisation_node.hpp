// What the preconditioners direct and dense share. They are complete factorisations, M = A to
// rounding. The methods with the same names are iterative refinement around them.
#pragma once

#include "dist/direct/whole_factors.hpp"
#include "dist/preconditioners/node.hpp"

namespace strake::detail {

template <class T>
class FactorisationNode : public SolverNode<T> {
 public:
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) final { factors_->apply(x, y); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) final {
    factors_->apply_adjoint(x, y);
  }
  void prepare_adjoint() final { factors_->prepare_adjoint(); }
  [[nodiscard]] bool is_recordable() const final { return false; }
  [[nodiscard]] Report::Plan describe() const final { return {"", name_, details_, {}}; }

 protected:
  FactorisationNode(Problem<T>& problem, std::string name)
      : problem_(problem), name_(std::move(name)) {}

  SetUpResult factorise(bool may_be_positive_definite) {
    const Factorised found = factors_->factorise(may_be_positive_definite);
    SetUpResult result{.factor_entries = found.entries,
                       .analysis_seconds = found.analysis_seconds,
                       .nullity = found.nullity,
                       .factorisation = found.factorisation,
                       .factorised_by = problem_.matrix.runtime.comm().broadcast(found.place)};
    details_ = fmt::format("{} by {}", result.factorisation, result.factorised_by);
    if (found.zero_pivot) {
      result.obstacle = {Status::singular, "the matrix is singular: LU has no pivot for column {}",
                         found.zero_pivot};
    }
    if (!found.is_accurate) {
      result.obstacle = {
          Status::zero_pivot,
          "cuDSS's static pivots are not enough for this matrix; leave direct_solver "
          "to auto",
          {}};
    }
    return result;
  }

  Problem<T>& problem_;
  std::unique_ptr<WholeFactors<T>> factors_;

 private:
  std::string name_;
  std::string details_;
};

}  // namespace strake::detail
