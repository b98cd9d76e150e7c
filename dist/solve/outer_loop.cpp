#include "dist/solve/outer_loop.hpp"

#include "dist/solve/probes.hpp"
#include "kernels/fail.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Keeps an interruption, or the first failure that another method might mend, or else the first
/// result with something to say. The numbers are the largest.
void merge(Result& all, Result column) {
  const auto weight = [](const Result& result) {
    if (result.status == Status::interrupted) return 6;
    if (result.status != Status::converged)
      return result.method_failed ? 5 : result.is_at_floor ? 3 : 4;
    return result.is_at_floor ? 2 : result.checks.empty() ? 0 : 1;
  };
  const bool is_worse = weight(column) != weight(all)
                            ? weight(column) > weight(all)
                            : weight(all) == 1 && column.error_estimate > all.error_estimate;
  if (is_worse) std::swap(all, column);
  all.iterations = std::max(all.iterations, column.iterations);
  all.residual = std::max(all.residual, column.residual);
  all.backward_error = std::max(all.backward_error, column.backward_error);
  all.error_estimate = std::max(all.error_estimate, column.error_estimate);
}

[[noreturn]] void refuse_overflow(std::string_view what, Count column) {
  fail(ErrorCode::invalid_input,
       "the norm of {} overflows or is NaN in column {}; scale the system", what, column + 1);
}

}  // namespace

template <class T>
OuterLoop<T>::OuterLoop(System<T>& system, Driver<T>& driver, const PlanFacts<T>& facts)
    : system_(system),
      driver_(driver),
      facts_(facts),
      accuracy_(system, facts.fixed, facts.weights.value_or(nullptr), driver.spare_vector()),
      residuals_(system.space.device(), system.space.size(), driver.width()),
      corrections_(system.space.device(), system.matrix.local_columns(), driver.width()) {
  system.space.communicator().check_errors();
}

/// Rounding leaves a little of r outside the range of a singular matrix. That would stop a solve
/// for the correction long before its target.
template <class T>
void OuterLoop<T>::remove_inconsistency(Column& column) {
  if (system_.left_null_vectors) system_.left_null_vectors->remove_from(column.r);
}

template <class T>
Residuals OuterLoop<T>::measure(Column& column) {
  const TraceRange range("check");
  column.largest = accuracy_.maxima_of(column.x);
  Residuals residuals = accuracy_.measure(column.b, column.rhs, column.x, column.largest, column.r);
  if (facts_.least_squares != nullptr)
    residuals.gradient = driver_.residual_norms_of(column.r).gradient;
  if (facts_.free_rows != nullptr) facts_.free_rows->mask(column.r);
  remove_inconsistency(column);
  return residuals;
}

template <class T>
bool OuterLoop<T>::admit(Column& column, const SolveRequest<T>& request, const Trust& trust) {
  Device& device = system_.space.device();
  const Count unknowns = system_.matrix.local_columns();
  column.rhs = accuracy_.norms_of(column.b);
  if (!std::isfinite(column.rhs.plain)) refuse_overflow("the right-hand side", column.index);
  if (column.rhs.plain == 0) {
    for_each(device, unknowns, Fill<T>{T{}, column.x});
    return false;
  }

  bool is_zero = accuracy_.maxima_of(column.x).overall() == 0;
  if (facts_.fixed != nullptr) {
    // The driver's residuals are relative to the right-hand side of the system that remains.
    for_each(device, unknowns, Fill<T>{T{}, column.d});
    accuracy_.set_fixed_unknowns(column.b, column.d, column.r);
    column.rhs.driver = accuracy_.residual(column.b, column.d, column.r).driver;
    is_zero = is_zero || column.rhs.driver == 0;
    if (is_zero) for_each(device, unknowns, Copy<T>{column.d, column.x});
  }
  Residuals first;
  if (is_zero && facts_.fixed == nullptr && facts_.least_squares == nullptr) {
    system_.space.each(Copy<Wide<T>>{column.b, column.r});
    remove_inconsistency(column);
  } else {
    first = measure(column);
    if (!std::isfinite(first.plain)) refuse_overflow("the initial residual", column.index);
  }

  const Verdict::Facts facts{.epsilon = kEpsilon<T>,
                             .rhs_norm = column.rhs.plain,
                             .is_least_squares = !system_.is_square(),
                             .trusts_cycle = trust.cycle.has_value(),
                             .has_large_errors = facts_.has_large_errors,
                             .is_singular = [&trust, x = column.x](Count iterations) {
                               return trust.is_singular(x, iterations);
                             }};
  column.verdict =
      std::make_unique<Verdict>(request.tolerances, request.limits, facts, first, is_zero);
  if (facts_.fixed != nullptr && !is_zero && !column.verdict->may_keep_guess()) {
    accuracy_.set_fixed_unknowns(column.b, column.x, column.r);
    column.verdict = std::make_unique<Verdict>(request.tolerances, request.limits, facts,
                                               measure(column), false);
  }
  return true;
}

/// One cycle on the residual gives z = M⁻¹A·e for the error e. That understates e by at most the
/// inverse of the least eigenvalue of M⁻¹A, for which its condition number κ stands. A cycle that
/// suits its matrix keeps κ below about 100. One that does not, as on curl-curl, misses a whole
/// family of modes whose lowest the iteration has not met, so its excess in κ counts twice.
template <class T>
void OuterLoop<T>::estimate_by_cycle(std::vector<Column>& columns, const CycleTrust& trust) {
  constexpr double kUnmeasuredCondition = 1e3;
  constexpr double kUsualCondition = 100;
  const double shown = std::max(condition_.value_or(1), trust.least_condition);
  const double condition = std::max(shown * std::max(shown / kUsualCondition, 1.0),
                                    condition_ ? 1 : kUnmeasuredCondition);
  std::vector<Column*> asking;
  std::vector<Correction<T>> corrections;
  for (Column& column : columns) {
    if (!column.verdict->wants_cycle()) continue;
    asking.push_back(&column);
    corrections.push_back({column.index, column.r, column.d, {}, {}});
  }
  if (asking.empty()) return;
  const TraceRange range("check");
  driver_.precondition(corrections);
  for (Column* column : asking) {
    if (system_.null_vectors) system_.null_vectors->remove_from(column->d);
    const double seen = accuracy_.maxima_of(column->d).relative_to(column->largest).by_field;
    column->verdict->take_cycle_estimate(trust.margin * condition * seen);
  }
}

/// A short solve has not yet met the slow modes, and says nothing of the condition number.
template <class T>
void OuterLoop<T>::note_convergence(const Outcome& outcome, double start) {
  const double reduction = std::max(outcome.residual / start, kEpsilon<T>);
  if (!(reduction <= std::cbrt(kEpsilon<T>))) return;
  const double steps = static_cast<double>(outcome.iterations) * facts_.products;
  condition_ = condition_shown_by(steps, reduction);
}

/// LSQR resolves Aᴴr only down to rounding in the heaviest rows. What the lightest rows add to it
/// is their size squared times the error, so an error below this bound goes unseen.
template <class T>
double OuterLoop<T>::hidden_by_heavy_rows(const Column& column, const Outcome& outcome) {
  // The same rounding moves a wide matrix's x away from the solution of least norm.
  if (column.verdict->solves_every_row()) {
    const bool is_wide = system_.matrix.rows.total() < system_.matrix.columns.total();
    return is_wide ? kEpsilon<T> * system_.sizes().contrast() : 0;
  }
  const double smallest = system_.sizes().smallest;
  const double gradient = std::max(outcome.gradient, kEpsilon<T>);
  const double residual = outcome.residual * column.rhs.driver;
  return gradient * (facts_.least_squares->frobenius_norm / smallest) * (residual / smallest) /
         column.largest.overall();
}

/// A failed solve has lowered only the weighted residual, which must not leave x worse than zero is
/// by the plain one.
template <class T>
bool OuterLoop<T>::raises_residual(Column& column) {
  const double after = accuracy_.residual_norm(column.r, column.d) / column.rhs.plain;
  return after > std::max(column.verdict->residuals().plain, 1.0);
}

template <class T>
void OuterLoop<T>::take_correction(Column& column, const Outcome& outcome) {
  Verdict& verdict = *column.verdict;
  const Residuals before = verdict.residuals();
  note_convergence(outcome, before.driver);
  if (system_.null_vectors) system_.null_vectors->remove_from(column.d);
  RelativeSize size;
  if (column.largest.overall() > 0)
    size = accuracy_.maxima_of(column.d).relative_to(column.largest);
  if (!system_.is_square() && size.overall < kUnknown) {
    const double hidden = hidden_by_heavy_rows(column, outcome);
    size = {std::max(size.overall, hidden), std::max(size.by_field, hidden)};
  }
  const auto own_floor = [&] {
    return accuracy_.scaled_floor(column.d) / (before.scaled * column.rhs.scaled);
  };
  if (!verdict.end_round(outcome, size, own_floor)) return;
  if (facts_.weights && outcome.method_failed && raises_residual(column)) return;
  for_each(system_.space.device(), system_.matrix.local_columns(),
           AddCorrection<T>{column.d, column.x});
  if (facts_.free_rows != nullptr) accuracy_.set_fixed_unknowns(column.b, column.x, column.r);
  verdict.take_residuals(measure(column));
}

template <class T>
bool OuterLoop<T>::refine(std::vector<Column>& columns, const SolveRequest<T>& request,
                          MultiVectorView<const T> x, const Stopwatch& clock) {
  std::vector<Column*> open;
  std::vector<Correction<T>> corrections;
  for (Column& column : columns) {
    const std::optional<Verdict::Round> round = column.verdict->next_round();
    if (!round) continue;
    Limits limits = request.limits;
    limits.budget = round->budget;
    limits.spent_iterations += column.verdict->iterations();
    limits.spent_seconds += clock.seconds();
    const Target target{round->residual, column.rhs.driver > 0 ? column.rhs.driver : 1,
                        round->gradient, round->most_iterations};
    open.push_back(&column);
    corrections.push_back({column.index, column.r, column.d, limits, target});
    if (column.verdict->rounds() == 0)
      corrections.back().first_residual = column.verdict->residuals().driver;
  }
  if (open.empty()) return false;
  const std::vector<Outcome> outcomes =
      driver_.solve(corrections, {request.monitor, request.saver, x, request.viewer});
  for (std::size_t c = 0; c < open.size(); ++c) take_correction(*open[c], outcomes[c]);
  return true;
}

template <class T>
Result OuterLoop<T>::solve(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                           const SolveRequest<T>& request, const Trust& trust) {
  const Stopwatch clock;
  Result all;
  for (Count first = 0; first < b.columns; first += driver_.width()) {
    std::vector<Column> columns;
    for (Count j = first; j < std::min(first + driver_.width(), b.columns); ++j) {
      Column column{j, b[j], x[j], residuals_[j - first], corrections_[j - first]};
      if (admit(column, request, trust)) columns.push_back(std::move(column));
    }
    do {
      if (trust.cycle) estimate_by_cycle(columns, *trust.cycle);
    } while (refine(columns, request, x, clock));

    for (const Column& column : columns) {
      Result result = column.verdict->result();
      if (column.verdict->rounds() == 0 && request.monitor)
        request.monitor({column.index, request.limits.spent_iterations, result.residual});
      if (b.columns > 1 && !result.message.empty())
        result.message.insert(0, fmt::format("column {}: ", column.index + 1));
      merge(all, std::move(result));
    }
    system_.space.communicator().check_errors();  // A monitor may have failed.
    // A plan with a budget is followed by another, so it need not prove too slow for every column.
    if (all.was_too_slow && request.limits.budget && first + driver_.width() < b.columns) {
      all.residual_where_tried = all.residual;
      all.error_estimate = kUnknown;
      describe(b, x, all);
      break;
    }
  }
  if (all.checks.empty()) all.checks = "the right-hand side, which is zero";
  system_.space.device().wait();
  return all;
}

#define STRAKE_INSTANTIATE(T) template class OuterLoop<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
