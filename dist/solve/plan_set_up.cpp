#include "dist/solve/plan_set_up.hpp"

#include "dist/amg/multigrid.hpp"
#include "dist/preconditioners/builder.hpp"

namespace strake::detail {

template <class T>
PlanSetUp<T>::PlanSetUp(System<T>& system, const PreconditionerSource<T>& source, Options plan)
    : system_(system), source_(source), options_(std::move(plan)) {
  const Requirements requirements = requirements_of(options_.get("method"));
  resolve_options(source.problem.remaining(), options_, requirements);
  times_.has_symbolic_phase = kind_of(options_).has(kSymbolicPhase);
  if (!stores_last()) system.problem.store_as(storage());
  if (is_least_squares(options_.get("method"))) return;

  const Stopwatch clock;
  // Factors are destroyed collectively, so all ranks must fail before any drops its members.
  system.matrix.runtime.comm().collectively([&] { build_tree(); });
  if (!times_.has_symbolic_phase) return;
  system.space.device().wait();
  new_analysis_seconds_ = clock.seconds();
}

template <class T>
StorageChoice PlanSetUp<T>::storage() const {
  return kind_of(options_).has(kStrong) ? StorageChoice::for_few_products
                                        : StorageChoice::automatic;
}

/// Multigrid's set-up has a high peak of memory and makes no product with the system, so the copy
/// for fast products is made after it.
template <class T>
bool PlanSetUp<T>::stores_last() const {
  return options_.get("precond") == "amg" && !is_least_squares(options_.get("method"));
}

template <class T>
void PlanSetUp<T>::widen() {
  multigrid()->widen();
  if (is_of_system()) evidence.nullity = multigrid()->nullity();
}

template <class T>
void PlanSetUp<T>::build_tree() {
  Problem<T>& problem = source_.problem;
  if (source_.callback.apply) {
    root_ = std::make_unique<CallersPreconditioner<T>>(problem.matrix.runtime, problem.space.size(),
                                                       source_.callback);
    return;
  }
  // Complete factors take the matrix as it is given, so that they are exact for a penalty too.
  const bool is_complete = kind_of(options_).has(kExact);
  const bool decouples = problem.fixed() != nullptr && !is_complete;
  root_ = make_preconditioner<T>({decouples ? problem.remaining() : problem, options_,
                                  requirements_of(options_.get("method"))});
  is_exact_ = is_complete && is_of_system();
  is_lifted_ = decouples && is_of_system();
  if (decouples) root_ = make_fixed_unknowns_node(problem, std::move(root_), is_lifted_);
}

template <class T>
void PlanSetUp<T>::update() {
  evidence = {};
  if (!root_) return;
  const Stopwatch clock;
  result_ = root_->update();
  if (stores_last()) system_.problem.store_as(storage());
  if (times_.has_symbolic_phase) system_.space.device().wait();
  times_.numeric = clock.seconds() - result_.analysis_seconds.value_or(0);
  times_.symbolic = new_analysis_seconds_ ? new_analysis_seconds_ : result_.analysis_seconds;
  new_analysis_seconds_.reset();
  gather_evidence();
  if (needs_adjoint_) prepare_adjoint();
}

template <class T>
void PlanSetUp<T>::gather_evidence() {
  // What is known of a separate matrix does not hold for the system.
  if (!is_of_system()) {
    SetUpResult kept = result_.of_part("in the matrix to precondition with");
    kept.factorisation = result_.factorisation;
    kept.factorised_by = result_.factorised_by;
    kept.note = result_.note;
    result_ = std::move(kept);
  }
  evidence.nullity = result_.nullity;
  evidence.unmatched = result_.unmatched;
  evidence.has_whole_factors = is_exact_;
  if (const std::optional<Obstacle>& obstacle = result_.obstacle) {
    const Count number = obstacle->row ? system_.given_row(*obstacle->row) + 1 : 0;
    evidence.obstacle = {obstacle->status, obstacle->text(number)};
  }
}

template <class T>
void PlanSetUp<T>::prepare_adjoint() {
  needs_adjoint_ = true;
  if (!root_ || result_.obstacle || adjoint_) return;
  root_->prepare_adjoint();
  adjoint_ = std::make_unique<AdjointOf<T>>(*root_);
}

template <class T>
Preconditioner<T>* PlanSetUp<T>::inverse(bool is_adjoint) const {
  if (!root_ || evidence.obstacle || root_->is_identity()) return nullptr;
  if (is_adjoint) return adjoint_.get();
  return root_.get();
}

template <class T>
bool PlanSetUp<T>::can_be_kept() const {
  return root_ && !evidence.obstacle && !root_->multiplies();
}

template <class T>
double PlanSetUp<T>::fill() const {
  return static_cast<double>(result_.factor_entries) /
         static_cast<double>(std::max<Count>(source_.problem.matrix.entries, 1));
}

template <class T>
void PlanSetUp<T>::describe(Report& report) const {
  report.method = options_.get("method");
  report.precond = source_.callback.apply ? "callback" : options_.get("precond");
  report.options = options_;
  report.shift = result_.shift;
  report.fill = fill();
  report.factorisation = result_.factorisation;
  report.factorised_by = result_.factorised_by;
  report.multigrid = multigrid() != nullptr ? multigrid()->description() : Report::Multigrid();

  Report::Plan part = root_ ? root_->describe() : Report::Plan{"", report.precond, "", {}};
  part.role = "precond";
  if (!is_of_system())
    part.details += part.details.empty() ? "of a separate matrix" : ", of a separate matrix";
  report.plan = {"", report.method, "", {std::move(part)}};
  if (method_has(report.method, kFactorises)) report.plan.name = "preonly";
  if (method_has(report.method, kStationary)) report.plan.details = "iterative refinement";
  if (method_has(report.method, kRestarted))
    report.plan.details = "restart " + options_.get("restart");
}

template <class T>
std::string PlanSetUp<T>::details() const {
  if (fill() == 0) return result_.note;
  return fmt::format("{}{}fill {:.1f}", result_.note, result_.note.empty() ? "" : ", ", fill());
}

#define STRAKE_INSTANTIATE(T) template class PlanSetUp<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
