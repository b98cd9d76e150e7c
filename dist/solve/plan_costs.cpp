#include "dist/solve/plan_costs.hpp"

#include <algorithm>
#include <cmath>

#include "core/krylov/methods.hpp"
#include "dist/direct/cudss.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/direct/symmetry.hpp"

namespace strake::detail {
namespace {

/// Seconds for real double precision, fitted to one core of an AMD EPYC and to an H100 with its
/// host. Only their ratios matter. Threads are left out, so that they cannot change the plan.
struct Machine {
  double per_entry;  ///< This and the next two make a product and a method's work on vectors.
  double per_row;
  double latency;
  double analysis;  ///< The fixed part, and then that for each row and entry of the matrix.
  double analysis_per_row;
  double analysis_per_entry;
  double per_operation;  ///< This and the next make a factorisation.
  double per_factor_entry;
  double substitution;  ///< The fixed part, and then that for each row and entry of the factor.
  double substitution_per_row;
  double substitution_per_entry;
};

constexpr Machine kHost{.per_entry = 1e-9,
                        .per_row = 4e-9,
                        .latency = 1e-6,
                        .analysis = 1e-3,
                        .analysis_per_row = 3e-6,
                        .analysis_per_entry = 1.5e-7,
                        .per_operation = 3e-11,
                        .per_factor_entry = 1.5e-8,
                        .substitution = 1e-4,
                        .substitution_per_row = 2e-7,
                        .substitution_per_entry = 1.5e-9};
constexpr Machine kGpu{.per_entry = 5e-12,
                       .per_row = 3e-11,
                       .latency = 12e-6,
                       .analysis = 6e-2,
                       .analysis_per_row = 1e-7,
                       .analysis_per_entry = 1e-7,
                       .per_operation = 1.2e-13,
                       .per_factor_entry = 4e-10,
                       .substitution = 1e-3,
                       .substitution_per_row = 0,
                       .substitution_per_entry = 8e-11};

/// Columns that are solved together share each pass over the matrix or the factors. These are the
/// measured costs of a further column, over that of the first.
constexpr double kFurtherSubstitution = 0.4;
constexpr double kFurtherHostProduct = 0.65;
constexpr double kFurtherGpuProduct = 0.4;

double shared(Count columns, double further) {
  return 1 + further * static_cast<double>(columns - 1);
}

/// A checked answer takes a solve for x and another for its error. A Krylov method's second solve
/// was about half as long as its first on the slow systems that were measured.
constexpr double kSolvesPerAnswer = 2;
constexpr double kIterationsPerFirstSolve = 1.5;

bool is_incomplete(const Plan& plan) { return plan.options.get("precond") == "ilut"; }

}  // namespace

template <class T>
PlanCosts<T>::PlanCosts(Problem<T>& problem)
    : problem_(problem),
      needs_lu_(!problem.remaining().inspection().may_be_definite()),
      is_dominant_(problem.remaining().inspection().is_nearly_dominant()) {}

template <class T>
double PlanCosts<T>::product(Count columns) const {
  const DistMatrix<T>& a = problem_.matrix;
  const Machine& machine = a.runtime.device().backend() == Backend::cpu ? kHost : kGpu;
  const double passes =
      shared(columns, &machine == &kHost ? kFurtherHostProduct : kFurtherGpuProduct);
  const double streaming = machine.per_entry * static_cast<double>(a.entries) * passes +
                           machine.per_row * static_cast<double>(a.rows.total() * columns);
  // Between ranks, a halo and a sum take about as long as a GPU's launches.
  return streaming * kParts<T> / a.rows.ranks() + machine.latency +
         (a.rows.ranks() > 1 ? kGpu.latency : 0);
}

/// The coarse levels of a cycle take more launches than their share of the work.
template <class T>
double PlanCosts<T>::iteration(const Plan& plan, Count columns) const {
  const bool has_launches =
      plan.work > 1 && problem_.matrix.runtime.device().backend() != Backend::cpu;
  return plan.work * method_named(plan.options.get("method")).products *
         (product(columns) + (has_launches ? 2 * kGpu.latency : 0));
}

template <class T>
double PlanCosts<T>::set_up(const Plan& plan) const {
  // The host matches, orders and eliminates for ilut, whatever the device.
  constexpr double kIlutPerEntry = 7e-7;
  constexpr double kIterationsPerSetUp = 15;  // As for multigrid.
  const DistMatrix<T>& a = problem_.matrix;
  return is_incomplete(plan) ? kIlutPerEntry * static_cast<double>(a.entries) / a.rows.ranks()
                             : kIterationsPerSetUp * plan.work * product(1);
}

/// A plan that suits its matrix takes about a quarter of its least budget, and multigrid on a
/// dominant one an eighth. Plain multigrid counts half of that, since it soon shows if it is too
/// slow and the factors' estimate is rough. On a solid it counts twice, for the 40 to 55 iterations
/// that it takes there. Incomplete factors take more as the mesh is refined, and fail too often to
/// be worth a narrow gain.
template <class T>
double PlanCosts<T>::expected(const Plan& plan, Count columns) const {
  const auto rows = static_cast<double>(problem_.matrix.rows.total());
  double share = plan.work > 1 && is_dominant_ ? 0.125 : 0.25;
  if (plan.options.get("precond") == "amg") {
    const bool is_solid = !is_dominant_ && unknowns_at_a_node(problem_) > 1;
    share *= is_solid ? 2 : 0.5;
  }
  if (is_incomplete(plan)) share = std::max(1.0, std::cbrt(rows / 5000));
  return share * static_cast<double>(plan.least_budget) * iteration(plan, columns);
}

template <class T>
DirectCost PlanCosts<T>::direct(Count columns) const {
  const DistMatrix<T>& a = problem_.matrix;
  const auto rows = static_cast<double>(a.rows.total());
  const auto entries = static_cast<double>(a.entries);
  FactorSize size = size_.value_or(FactorSize{entries / 2, 0});
  if (needs_lu_) size = {2 * size.entries, 2 * size.operations};
  const auto count = static_cast<double>(columns);
  const auto on = [&](const Machine& machine, double speed_up) {
    const double substitution =
        machine.substitution + machine.substitution_per_row * rows +
        machine.substitution_per_entry * size.entries * kParts<T> / speed_up;
    return DirectCost{
        .analysis = machine.analysis + machine.analysis_per_row * rows +
                    machine.analysis_per_entry * entries,
        .factorisation = (machine.per_operation * size.operations * kParts<T> +
                          machine.per_factor_entry * size.entries) *
                         kParts<T> / speed_up,
        .solve = kSolvesPerAnswer * substitution * shared(columns, kFurtherSubstitution) / count,
        .is_on_host = &machine == &kHost};
  };
  const DirectCost host = on(kHost, std::sqrt(a.rows.ranks()));
  if (!may_have_cudss(a.runtime)) return host;
  const DirectCost gpu = on(kGpu, 1);
  return has_mumps() && host.total(count) < gpu.total(count) ? host : gpu;
}

template <class T>
void PlanCosts<T>::estimate() {
  if (size_) return;
  size_ = estimate_factor_size(problem_);
  needs_lu_ = needs_lu_ && !symmetry_to_rounding(problem_).symmetric;
}

template <class T>
bool PlanCosts<T>::is_direct_cheaper(const Plan& plan, Count columns, bool is_set_up) const {
  const DirectCost factors = direct(columns);
  const double total = factors.total(static_cast<double>(columns));
  if (history_.columns > 0) {
    // As in the ski rental problem, it buys once the rent paid would have bought. That is never
    // more than twice the best choice in hindsight. A narrow gain is not worth the memory.
    const double running =
        history_.new_values * factors.factorisation + history_.columns * factors.solve;
    const double saving = 1 - running / history_.cost;
    const double coming = history_.cost / history_.columns * static_cast<double>(columns);
    // A solver keeps its set-up unless a change saves a time that someone would notice.
    constexpr double kNoticeable = 0.05;
    return saving > 0.5 &&
           saving * std::max(history_.cost, coming) > std::max(factors.total(0), kNoticeable);
  }
  // A plan is judged within about a sixth of the factors' cost. Where one has failed, the next is
  // likely to fail too, so a second such loss is not risked.
  if (10 * wasted_ > total) return true;
  // The first plan may converge at once, and for one column there is little to lose.
  if (columns == 1 && wasted_ == 0 && !is_incomplete(plan)) return false;
  return total < (is_set_up ? 0 : set_up(plan)) + expected(plan, columns);
}

template <class T>
bool PlanCosts<T>::prefer_factors(std::vector<Plan>& plans, std::size_t position, Count columns,
                                  bool is_set_up) {
  const auto here = plans.begin() + static_cast<std::ptrdiff_t>(position);
  const auto exact = std::ranges::find_if(here, plans.end(), &Plan::is_exact);
  if (exact == here || exact == plans.end()) return false;
  if (!is_direct_cheaper(*here, columns, is_set_up)) return false;
  estimate();
  if (!is_direct_cheaper(*here, columns, is_set_up)) return false;
  std::for_each(here, exact, [](Plan& overtaken) { overtaken.is_overtaken = true; });
  std::rotate(here, exact, exact + 1);
  here->precedes_smaller = true;
  return true;
}

/// Starting cuDSS takes longer than MUMPS needs for a small matrix.
template <class T>
void PlanCosts<T>::choose_library(Plan& plan, Count columns) {
  if (!may_have_cudss(problem_.matrix.runtime)) return;
  estimate();
  if (direct(columns).is_on_host) resolve_auto(plan.options, "direct_solver", "mumps");
}

template <class T>
double PlanCosts<T>::affordable_iterations(const Plan& plan, Count columns) const {
  return direct(columns).total(static_cast<double>(columns)) /
         ((plan.checks_by_cycle ? 1 : kIterationsPerFirstSolve) * iteration(plan, columns));
}

template <class T>
Count PlanCosts<T>::budget(const Plan& plan, Count columns) {
  const auto most = static_cast<double>(plan.budget.value_or(0));
  const auto usual = static_cast<double>(plan.least_budget);
  // However cheap the factors, one column gets the work of this many products. They see most plans
  // through that suit their matrix, and such a plan needs far less memory.
  constexpr double kLeastProducts = 800;
  const double least =
      std::min(columns == 1 ? std::min(usual, kLeastProducts / plan.work) : usual / 4, most);
  // The estimate costs less than starting a solve again, which a tight bound makes likely.
  if (most > least && affordable_iterations(plan, columns) < 2 * usual && !is_dominant_) estimate();
  return static_cast<Count>(std::clamp(affordable_iterations(plan, columns), least, most));
}

template <class T>
bool PlanCosts<T>::deserves_more(const Plan& plan, Count columns) {
  if (size_ || !plan.budget) return false;
  const Count before = budget(plan, columns);
  estimate();
  return 2 * budget(plan, columns) > 3 * before;
}

template <class T>
void PlanCosts<T>::note_attempt(const Plan& plan, Count iterations, Count columns,
                                bool has_converged) {
  const double cost = static_cast<double>(iterations) * iteration(plan, columns);
  if (has_converged) {
    history_.cost += cost;
    history_.columns += static_cast<double>(columns);
  } else {
    wasted_ += set_up(plan) + cost;
    history_ = {};
  }
}

template <class T>
void PlanCosts<T>::note_new_values(const Plan& plan) {
  // Only ilut repeats most of its set-up.
  history_.cost += set_up(plan) / (is_incomplete(plan) ? 1.5 : 3);
  history_.new_values += 1;
}

#define STRAKE_INSTANTIATE(T) template class PlanCosts<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
