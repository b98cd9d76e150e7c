// The preconditioners direct and dense: complete factorisations, M = A to rounding. The methods
// with the same names are iterative refinement around them.
#include "dist/direct/dense_factors.hpp"
#include "dist/direct/dense_memory.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/preconditioners/node.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail {
namespace {

template <class T>
class FactorisationNode : public SolverNode<T> {
 public:
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) final { factors_->apply(x, y); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) final {
    factors_->apply_adjoint(x, y);
  }
  [[nodiscard]] bool is_recordable() const final { return false; }
  [[nodiscard]] Report::Plan describe() const final { return {"", name_, details_, {}}; }

 protected:
  FactorisationNode(Problem<T>& problem, std::string name)
      : problem_(problem), name_(std::move(name)) {}

  SetUpResult factorise(bool may_be_positive_definite) {
    const Factorised found = factors_->factorise(may_be_positive_definite);
    SetUpResult result{.factor_entries = found.entries,
                       .nullity = found.nullity,
                       .factorisation = found.factorisation,
                       .factorised_by = problem_.matrix.runtime.comm().broadcast(found.place)};
    details_ = fmt::format("{} by {}", result.factorisation, result.factorised_by);
    if (found.zero_pivot) {
      result.obstacle = {Status::singular, "the matrix is singular: LU has no pivot for column {}",
                         found.zero_pivot};
    }
    return result;
  }

  Problem<T>& problem_;
  std::unique_ptr<WholeFactors<T>> factors_;

 private:
  std::string name_;
  std::string details_;
};

template <class T>
class Direct final : public FactorisationNode<T> {
 public:
  static void resolve(Problem<T>& /*problem*/, Options& /*options*/,
                      const Requirements& /*requirements*/) {
    if (!kMumpsBuilt)
      fail(ErrorCode::unavailable, "the method direct needs MUMPS, which is not in this build");
  }

  explicit Direct(const NodeInput<T>& input) : FactorisationNode<T>(input.problem, "direct") {
    analyse(exact_symmetry(input.problem.matrix).symmetric);
  }

  SetUpResult update() override {
    // An analysis for LU holds for any values, but one for LDLᵀ has seen only a triangle.
    std::optional<double> analysis_seconds;
    if (is_symmetric_ && !exact_symmetry(this->problem_.matrix).symmetric) {
      const Stopwatch clock;
      analyse(false);
      analysis_seconds = clock.seconds();
    }
    SetUpResult result = this->factorise(false);
    result.analysis_seconds = analysis_seconds;
    result.iterations_if_regular = 1;
    return result;
  }

 private:
  void analyse(bool is_symmetric) {
    is_symmetric_ = is_symmetric;
    this->factors_.reset();
    if constexpr (kMumpsBuilt)
      this->factors_ = analyse_with_mumps(this->problem_.matrix, is_symmetric);
  }

  bool is_symmetric_ = false;
};

template <class T>
class DenseNode final : public FactorisationNode<T> {
 public:
  static void resolve(Problem<T>& problem, Options& /*options*/,
                      const Requirements& /*requirements*/) {
    require_dense_memory(problem.matrix.runtime, problem.matrix.rows.total(), sizeof(T), 0);
  }

  explicit DenseNode(const NodeInput<T>& input) : FactorisationNode<T>(input.problem, "dense") {
    this->factors_ = make_dense_factors(input.problem.matrix);
  }

  SetUpResult update() override {
    Inspection<T>& inspection = this->problem_.inspection();
    SetUpResult result =
        this->factorise(inspection.diagonal.sign > 0 && inspection.may_be_definite());
    result.may_hide_singularity = true;  // LAPACK stops only at a pivot that is exactly zero.
    return result;
  }
};

}  // namespace

NodeKind direct_kind() {
  return kind_with<Direct>({.name = "direct", .traits = kStrong | kExact | kSymbolicPhase});
}
NodeKind dense_kind() {
  return kind_with<DenseNode>({.name = "dense", .traits = kStrong | kExact});
}

}  // namespace strake::detail
