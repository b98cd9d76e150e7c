#include "dist/solve/dist_solver.hpp"

#include "dist/options/table.hpp"
#include "dist/solve/partitioning.hpp"
#include "dist/solve/saving.hpp"
#include "dist/solve/validation.hpp"

namespace strake::detail {
namespace {

Monitor numbered(const Monitor& monitor, std::size_t attempt, Device& device) {
  if (!monitor) return {};
  return [&monitor, &device, attempt](Progress now) {
    now.attempt = static_cast<int>(attempt);
    bool stops = false;
    run_callback("monitor", device, [&] { stops = monitor(now); });
    return stops;
  };
}

}  // namespace

template <class T>
DistSolver<T>::DistSolver(const DistMatrix<T>& matrix, const Options& options,
                          const Extras<T>& extras)
    : given_(matrix),
      runtime_(matrix.runtime),
      options_(settle_options(matrix, options)),
      is_rtol_named_(options.get("rtol") != "auto"),
      is_plan_open_(options.get("method") == "auto" && options.get("precond") == "auto") {
  const Stopwatch clock;
  check_near_nullspace(matrix, extras.near_nullspace);
  if (extras.near_nullspace != nullptr && options_.get("preprocess") != "auto" &&
      options_.get("preprocess") != "none")
    fail(ErrorCode::invalid_argument,
         "near-null vectors are those of the matrix as given, so preprocess must be none");
  runtime_.comm().require_same(extras.preconditioner.apply ? "a callback" : "no callback",
                               "the preconditioner");
  const bool has_callbacks = extras.product.apply || extras.preconditioner.apply;
  if (has_callbacks) settle_for_callbacks(options_);
  revisions_.system = matrix.revision;
  system_ = std::make_unique<System<T>>(matrix);
  if (!has_callbacks) repartition_ = choose_partition(*system_, options_);
  if (repartition_) {
    options_.set("partition", "graph");
    system_ = std::make_unique<System<T>>(repartition_->matrix);
    system_->given_row = [this](Count row) { return repartition_->given_row(row); };
  }
  adopt(extras);
  // With empty rows, b may show at once that no set-up is worth making.
  if (!has_empty_rows()) require_attempt();
  setup_seconds_ = runtime_.comm().max(clock.seconds());
}

template <class T>
void DistSolver<T>::adopt(const Extras<T>& extras) {
  const DistVectors<T>* modes = extras.near_nullspace;
  if (modes != nullptr && repartition_) {
    system_->near_nullspace.emplace(repartition_->brought(modes->view()));
  } else if (modes != nullptr) {
    system_->near_nullspace.emplace(runtime_, given_.rows, modes->columns).values =
        Buffer<T>::copy_of(runtime_.device(), modes->values.data(), modes->values.size());
  }
  if (extras.product.apply) system_->replace_product(extras.product);
  if (extras.preconditioner.apply) {
    system_->callers_preconditioner = std::make_unique<CallersPreconditioner<T>>(
        runtime_, given_.local_rows(), extras.preconditioner);
  }
}

template <class T>
bool DistSolver<T>::has_empty_rows() {
  return options_.get("method") != "lsqr" && !system_->is_matrix_free() &&
         system_->sizes().has_empty_row;
}

template <class T>
void DistSolver<T>::make_plans() {
  attempt_.reset();
  if (options_.get("method") != "lsqr") system_->find_fixed_unknowns();
  plans_ = system_->has_callbacks()
               ? plans_for(*system_, options_)
               : plans_for(system_->remaining(), options_, system_->near_nullspace.has_value());
  revisions_.plans = revisions_.system;
}

template <class T>
void DistSolver<T>::require_attempt() {
  if (attempt_) return;
  const Stopwatch clock;
  passed_over_.clear();
  Climb start(plans_, 0);
  make_plans();
  set_up(start, passed_over_);
  setup_seconds_ = setup_seconds_.value_or(0) + runtime_.comm().max(clock.seconds());
}

template <class T>
void DistSolver<T>::set_up(Climb& climb, std::vector<Report::Attempt>& attempts) {
  attempt_.reset();
  while (const std::optional<std::size_t> plan = climb.plan()) {
    const Stopwatch clock;
    const Options& options = plans_[*plan].options;
    try {
      runtime_.comm().collectively(
          [&] { attempt_ = std::make_unique<Attempt<T>>(*system_, options); });
      plan_ = *plan;
      return;
    } catch (const Error& error) {
      attempt_.reset();
      // Before any iteration, only multigrid has a plan after it that needs less.
      const bool has_fallback = climb.has_failed_before() || (options_.get("precond") == "auto" &&
                                                              options.get("precond") == "amg");
      if (error.code() != ErrorCode::out_of_memory || !has_fallback) throw;
      const double residual = attempts.empty() ? 1 : attempts.back().residual;
      attempts.push_back({options.get("method"),
                          options.get("precond"),
                          "",
                          0,
                          residual,
                          {runtime_.comm().max(clock.seconds()), 0},
                          error.what()});
      climb.pass_over();
    }
  }
}

template <class T>
void DistSolver<T>::catch_up(bool keeps_preconditioner) {
  const bool has_new_values = revisions_.system != given_.revision;
  const bool renews_attempt = attempt_ && (has_new_values || attempt_->is_stale()) &&
                              !(keeps_preconditioner && attempt_->set_up().can_be_kept());
  if (!renews_attempt && !has_new_values) return;
  const Stopwatch clock;
  std::unique_ptr<Attempt<T>> attempt = std::move(attempt_);  // It is lost if this fails.
  runtime_.comm().collectively([&] {
    if (has_new_values) {
      augmented_solver_.reset();
      if (repartition_) repartition_->take_values(given_);
      const bool fixes_the_same = system_->take_new_values();
      if (!fixes_the_same && options_.get("method") != "lsqr") attempt.reset();
      if (attempt) attempt->mark_stale();
    }
    if (attempt && renews_attempt) attempt->refresh();
  });
  revisions_.system = given_.revision;
  attempt_ = std::move(attempt);
  setup_seconds_ = setup_seconds_.value_or(0) + runtime_.comm().max(clock.seconds());
}

template <class T>
void DistSolver<T>::move_on(Climb& climb, const Result& result,
                            std::vector<Report::Attempt>& attempts) {
  const bool has_failed =
      result.method_failed || (result.status == Status::stagnated && !result.is_at_floor);
  if (has_failed && attempt_->is_stale()) {
    climb.repeat(result);  // The kept preconditioner no longer suits the matrix.
    std::unique_ptr<Attempt<T>> attempt = std::move(attempt_);
    runtime_.comm().collectively([&] { attempt->refresh(); });
    attempt_ = std::move(attempt);
  } else if (result.method_failed && plans_.size() > 1 && revisions_.plans != revisions_.system) {
    climb.start_over(result);  // The plans were made for other values.
    make_plans();
    set_up(climb, attempts);
  } else {
    climb.end_attempt(result);
    if (climb.plan() && climb.plan() != plan_) set_up(climb, attempts);
  }
}

template <class T>
Report DistSolver<T>::climb(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                            const SolveRequest<T>& request) {
  HostCommunicator& comm = runtime_.comm();
  require_attempt();
  const Stopwatch clock;
  Report report;
  report.attempts = passed_over_;
  double setup_seconds = setup_seconds_.value_or(0);
  Climb climb(plans_, plan_);
  while (climb.plan()) {
    const Stopwatch solving;
    SolveRequest<T> now = request;
    now.tolerances.is_guess = request.tolerances.is_guess && climb.iterations() == 0;
    now.limits.budget = climb.budget();
    now.limits.spent_iterations += climb.iterations();
    now.limits.spent_seconds += clock.seconds();
    now.monitor = numbered(request.monitor, report.attempts.size(), runtime_.device());
    Result result = plans_[plan_].turn == Turn::last ? attempt_->solve_afresh(b, x, now)
                                                     : attempt_->solve(b, x, now);
    const bool may_be_bloated = result.status == Status::converged ||
                                (result.status == Status::singular && result.method_failed);
    if (may_be_bloated && plans_.back().turn == Turn::last)
      attempt_->reject_if_bloated(b, x, now.tolerances, result);
    attempt_->set_up().describe(report);
    // A named rtol would not give way to rounding, and the options must reproduce the result.
    if (result.is_at_floor && !is_rtol_named_) report.options.set("rtol", "auto");
    report.seconds.solve = comm.max(solving.seconds());
    report.attempts.push_back({report.method,
                               report.precond,
                               attempt_->set_up().details(),
                               result.iterations,
                               result.residual,
                               {setup_seconds, report.seconds.solve},
                               result.status == Status::converged ? "" : result.message});
    const Stopwatch setting_up;
    move_on(climb, result, report.attempts);
    setup_seconds = comm.max(setting_up.seconds());
  }
  climb.conclude(report);
  report.seconds.setup =
      setup_seconds_.value_or(0) + std::max(comm.max(clock.seconds()) - report.seconds.solve, 0.0);
  const bool has_moved = report.attempts.size() > passed_over_.size() + 1;
  report.reused_setup = !std::exchange(setup_seconds_, std::nullopt) && !has_moved;
  if (attempt_ && b.columns == 1 && options_.get("profile") == "true")
    report.profile = attempt_->profile(report);
  // A later b may suit an earlier plan, and must not start from the last resort.
  if (has_moved && report.status != Status::converged) attempt_.reset();
  return report;
}

template <class T>
void DistSolver<T>::solve_augmented(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                                    SolveRequest<T> request, Report& report) {
  const Stopwatch clock;
  if (!augmented_solver_) {
    augmented_ = std::make_unique<AugmentedSystem<T>>(*system_);
    augmented_solver_ = std::make_unique<DistSolver>(
        augmented_->matrix(),
        Options(options_).set("method", "auto").set("precond", "auto").set("partition", "rows"));
  }
  const DistVectors<Wide<T>> rhs = augmented_->right_hand_side(b);
  DistVectors<T> solution(runtime_, rhs.rows, b.columns);
  request.tolerances.atol = 0;
  request.limits.spent_iterations = report.iterations;
  request.limits.spent_seconds = report.seconds.solve;
  request.saver = nullptr;
  if (const Monitor given = request.monitor) {
    request.monitor = [given, before = static_cast<int>(report.attempts.size())](Progress now) {
      now.attempt += before;
      return given(now);
    };
  }
  runtime_.comm().check_errors();
  Report square = augmented_solver_->solve_in_order(rhs.view(), solution.view(), request);

  for (Report::Attempt& attempt : square.attempts) {
    attempt.details.insert(0, attempt.details.empty() ? "augmented system" : "augmented system, ");
    report.attempts.push_back(attempt);
  }
  square.iterations = report.iterations += square.iterations;
  square.seconds.setup = report.seconds.setup +=
      report.seconds.solve + runtime_.comm().max(clock.seconds()) - square.seconds.solve;
  report.seconds.solve = square.seconds.solve;
  if (square.status == Status::interrupted) report.status = square.status;
  if (square.status != Status::converged) return;
  augmented_->extract(solution.view(), x);
  square.attempts = std::move(report.attempts);
  square.options = Options(report.options).set("method", "auto").set("precond", "auto");
  square.checks += ", all in the augmented system";
  square.residual = measures_of<T>(*system_, b, x).residual;
  report = std::move(square);
}

/// b and x are in the order of the system's rows.
template <class T>
Report DistSolver<T>::solve_in_order(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                                     const SolveRequest<T>& request) {
  const Stopwatch clock;
  system_->begin_solve();
  const std::optional<Result> hopeless =
      has_empty_rows() ? inconsistent_empty_row<T>(*system_, b, x, request.tolerances)
                       : std::nullopt;
  if (!hopeless) {
    Report report = climb(b, x, request);
    const bool is_stuck = report.status == Status::stagnated || report.status == Status::breakdown;
    if (is_stuck && is_plan_open_ && !system_->is_square()) solve_augmented(b, x, request, report);
    return report;
  }
  Report report;
  report.options = options_;
  report.method = options_.get("method");
  report.precond = options_.get("precond");
  report.seconds.setup = std::exchange(setup_seconds_, std::nullopt).value_or(0);
  report.seconds.solve = runtime_.comm().max(clock.seconds());
  report.attempts.push_back({report.method,
                             report.precond,
                             "",
                             0,
                             hopeless->residual,
                             {report.seconds.setup, report.seconds.solve},
                             hopeless->message});
  Climb none(plans_, 0);
  none.repeat(*hopeless);
  none.conclude(report);
  return report;
}

template <class T>
Report DistSolver<T>::solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor,
                            const std::string& checkpoint) {
  if (&b == &x) fail(ErrorCode::invalid_argument, "b and x must not be the same vectors");
  require_alike(runtime_, given_.rows, given_.columns, b, x, "the initial guess");
  const MultiVectorView<const Wide<T>> rhs = b.as_given(wide_rhs_);
  runtime_.comm().require_same(checkpoint, "the checkpoint");
  std::unique_ptr<Saving<T>> saving;
  if (!checkpoint.empty()) {
    saving = std::make_unique<Saving<T>>(checkpoint, given_, b, repartition_.get(),
                                         number_option(options_, "checkpoint_interval"));
  }
  const bool is_resumed = saving && saving->resume(x);
  const auto number = [&](const char* name) { return number_option(options_, name).value_or(0); };
  const SolveRequest<T> request{
      .tolerances = {number("rtol"), number("atol"), is_rtol_named_, !is_resumed},
      .limits = {static_cast<Count>(number("max_iterations")),
                 number_option(options_, "time_limit")},
      .monitor = monitor,
      .saver = saving.get()};
  Report report;
  if (repartition_) {
    const DistVectors<Wide<T>> moved_b = repartition_->brought(rhs);
    DistVectors<T> moved_x = repartition_->brought(std::as_const(x).view());
    report = solve_in_order(moved_b.view(), moved_x.view(), request);
    repartition_->send_back(moved_x.view(), x.view());
  } else {
    report = solve_in_order(rhs, x.view(), request);
  }
  if (saving) report.checkpoint_error = saving->finish(x, report.status);
  report.resumed = is_resumed;
  report.columns = b.columns;
  describe(report);
  return report;
}

template <class T>
void DistSolver<T>::describe(Report& report) const {
  HostCommunicator& comm = runtime_.comm();
  report.rows = given_.rows.total();
  report.nnz = given_.entries;
  report.fixed_unknowns = system_->fixed() != nullptr ? system_->fixed()->count() : 0;
  if (system_->is_matrix_free()) {
    report.checks +=
        "; with no matrix, the rows' sizes are estimated and the residual is as exact as the "
        "product";
  }
  report.ranks = comm.size();
  report.halo = total_halo(system_->matrix);
  report.device = options_.get("device");
  report.transport = options_.get("transport");
  report.storage = comm.broadcast(std::string(system_->product.storage_name()));
  report.peak_device_bytes = comm.max(static_cast<Count>(runtime_.device().counters().peak_bytes));
}

template <class T>
void DistSolver<T>::precondition(DistVectors<T>& x, DistVectors<T>& y) {
  require_alike(runtime_, given_.rows, given_.columns, x, y, "y");
  require_attempt();
  if (!repartition_) return attempt_->apply_preconditioner(x.view(), y.view());
  DistVectors<T> moved = repartition_->brought(std::as_const(x).view());
  DistVectors<T> result(runtime_, moved.rows, moved.columns);
  runtime_.comm().check_errors();
  attempt_->apply_preconditioner(moved.view(), result.view());
  repartition_->send_back(result.view(), y.view());
}

#define STRAKE_INSTANTIATE(T) template class DistSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
