#include "dist/solve/dist_solver.hpp"

#include "core/options/table.hpp"
#include "dist/solve/choices.hpp"
#include "dist/solve/saving.hpp"
#include "dist/solve/settling.hpp"

namespace strake::detail {
namespace {

Limits limits_of(const Options& options) {
  return {number_option(options, "rtol").value_or(0), number_option(options, "atol").value_or(0),
          static_cast<Count>(number_option(options, "max_iterations").value_or(0)),
          number_option(options, "time_limit")};
}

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
    : given_(matrix), runtime_(matrix.runtime), options_(settle_options(matrix, options)) {
  const Stopwatch clock;
  check_near_nullspace(matrix, extras.near_nullspace);
  if (extras.near_nullspace != nullptr && options_.get("preprocess") != "auto" &&
      options_.get("preprocess") != "none")
    fail(ErrorCode::invalid_argument,
         "near-null vectors are those of the matrix as given, so preprocess must be none");
  runtime_.team().require_same(extras.preconditioner.apply ? "a callback" : "no callback",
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
  require_attempt();
  setup_seconds_ = runtime_.team().max(clock.seconds());
}

template <class T>
void DistSolver<T>::adopt(const Extras<T>& extras) {
  const DistVectors<T>* modes = extras.near_nullspace;
  if (modes != nullptr && repartition_) {
    system_->near_nullspace.emplace(repartition_->brought(modes->block()));
  } else if (modes != nullptr) {
    system_->near_nullspace.emplace(runtime_, given_.rows, modes->columns).values =
        Buffer<T>::copy_of(runtime_.device(), modes->values.data(), modes->values.size());
  }
  if (extras.product.apply) {
    system_->callers_product = std::make_unique<CallersOperator<T>>(
        runtime_, system_->space, given_.first_row(), extras.product);
  }
  if (extras.preconditioner.apply) {
    system_->callers_preconditioner = std::make_unique<CallersPreconditioner<T>>(
        runtime_, given_.local_rows(), extras.preconditioner);
  }
}

template <class T>
std::unique_ptr<Inspection<T>> DistSolver<T>::make_plans() {
  attempt_.reset();
  auto inspection = std::make_unique<Inspection<T>>(system_->matrix, system_->product);
  plans_ = system_->has_callbacks()
               ? plans_for(*system_, options_)
               : plans_for(*inspection, options_, system_->near_nullspace.has_value());
  revisions_.plans = revisions_.system;
  return inspection;
}

template <class T>
void DistSolver<T>::require_attempt() {
  if (attempt_) return;
  const Stopwatch clock;
  passed_over_.clear();
  Climb start(plans_, 0);
  set_up(start, make_plans(), passed_over_);
  setup_seconds_ = setup_seconds_.value_or(0) + runtime_.team().max(clock.seconds());
}

template <class T>
void DistSolver<T>::set_up(Climb& climb, std::unique_ptr<Inspection<T>> inspection,
                           std::vector<Report::Attempt>& attempts) {
  attempt_.reset();
  while (const std::optional<std::size_t> plan = climb.plan()) {
    const Stopwatch clock;
    const Options& options = plans_[*plan].options;
    try {
      runtime_.team().collectively([&] {
        if (!inspection)
          inspection = std::make_unique<Inspection<T>>(system_->matrix, system_->product);
        attempt_ = std::make_unique<Attempt<T>>(*system_, options, std::move(inspection));
      });
      plan_ = *plan;
      revisions_.attempt = revisions_.system;
      return;
    } catch (const Error& error) {
      attempt_.reset();
      inspection.reset();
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
                          {runtime_.team().max(clock.seconds()), 0},
                          error.what()});
      climb.pass_over();
    }
  }
}

template <class T>
void DistSolver<T>::catch_up(bool keeps_preconditioner) {
  const bool renews_attempt = attempt_ && revisions_.attempt != given_.revision &&
                              !(keeps_preconditioner && attempt_->set_up().can_be_kept());
  if (!renews_attempt && revisions_.system == given_.revision) return;
  const Stopwatch clock;
  std::unique_ptr<Attempt<T>> attempt = std::move(attempt_);  // It is lost if this fails.
  runtime_.team().collectively([&] {
    if (revisions_.system != given_.revision) {
      if (repartition_) repartition_->take_values(given_);
      system_->product.refresh();
    }
    if (renews_attempt) attempt->refresh();
  });
  revisions_.system = given_.revision;
  if (renews_attempt) revisions_.attempt = given_.revision;
  attempt_ = std::move(attempt);
  setup_seconds_ = setup_seconds_.value_or(0) + runtime_.team().max(clock.seconds());
}

template <class T>
Report DistSolver<T>::climb(Block<const Wide<T>> b, Block<T> x, const Monitor& monitor,
                            Saver<T>* saver) {
  Team& team = runtime_.team();
  require_attempt();
  const Stopwatch clock;
  Report report;
  report.attempts = passed_over_;
  double setup_seconds = setup_seconds_.value_or(0);
  Climb climb(plans_, plan_);
  while (climb.plan()) {
    const Stopwatch solving;
    Limits limits = limits_of(options_);
    limits.budget = climb.budget();
    limits.spent_iterations = climb.iterations();
    limits.spent_seconds = clock.seconds();
    const Monitor watch = numbered(monitor, report.attempts.size(), runtime_.device());
    Outcome outcome = plans_[plan_].turn == Turn::last
                          ? attempt_->solve_afresh(b, x, limits, watch)
                          : attempt_->solve(b, x, limits, watch, saver);
    if (outcome.status == Status::converged && plans_.back().turn == Turn::last)
      attempt_->reject_if_bloated(b, x, limits, outcome);
    attempt_->set_up().describe(report);
    report.seconds.solve = team.max(solving.seconds());
    report.attempts.push_back({report.method,
                               report.precond,
                               attempt_->set_up().details(),
                               outcome.iterations,
                               outcome.residual,
                               {setup_seconds, report.seconds.solve},
                               outcome.message});
    const Stopwatch setting_up;
    if (outcome.method_failed && plans_.size() > 1 && revisions_.plans != revisions_.system) {
      climb.start_over(outcome);  // The plans were made for other values.
      set_up(climb, make_plans(), report.attempts);
    } else {
      climb.end_attempt(outcome);
      if (climb.plan() && climb.plan() != plan_) set_up(climb, nullptr, report.attempts);
    }
    setup_seconds = team.max(setting_up.seconds());
  }
  climb.conclude(report);
  report.seconds.setup =
      setup_seconds_.value_or(0) + std::max(team.max(clock.seconds()) - report.seconds.solve, 0.0);
  const bool has_moved = report.attempts.size() > passed_over_.size() + 1;
  report.reused_setup = !std::exchange(setup_seconds_, std::nullopt) && !has_moved;
  if (attempt_ && b.columns == 1 && options_.get("profile") == "true")
    report.profile = attempt_->profile(report);
  // A later b may suit an earlier plan, and must not start from the last resort.
  if (has_moved && report.status != Status::converged) attempt_.reset();
  return report;
}

template <class T>
Report DistSolver<T>::solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor,
                            const std::string& checkpoint) {
  if (&b == &x) fail(ErrorCode::invalid_argument, "b and x must not be the same vectors");
  require_alike(runtime_, given_.rows, given_.columns, b, x, "the initial guess");
  const Block<const Wide<T>> rhs = b.as_given(wide_rhs_);
  runtime_.team().require_same(checkpoint, "the checkpoint");
  std::unique_ptr<Saving<T>> saving;
  if (!checkpoint.empty()) {
    saving = std::make_unique<Saving<T>>(checkpoint, given_, b, repartition_.get(),
                                         number_option(options_, "checkpoint_interval"));
  }
  const bool is_resumed = saving && saving->resume(x);
  Report report;
  if (repartition_) {
    const DistVectors<Wide<T>> moved_b = repartition_->brought(rhs);
    DistVectors<T> moved_x = repartition_->brought(std::as_const(x).block());
    report = climb(moved_b.block(), moved_x.block(), monitor, saving.get());
    repartition_->send_back(moved_x.block(), x.block());
  } else {
    report = climb(rhs, x.block(), monitor, saving.get());
  }
  if (saving) report.checkpoint_error = saving->finish(x, report.status);
  report.resumed = is_resumed;
  describe(report);
  return report;
}

template <class T>
void DistSolver<T>::describe(Report& report) const {
  Team& team = runtime_.team();
  report.rows = given_.rows.total();
  report.nnz = given_.entries;
  report.ranks = team.size();
  report.halo = total_halo(system_->matrix);
  report.device = options_.get("device");
  report.transport = options_.get("transport");
  report.storage = team.broadcast(std::string(system_->product.storage_name()));
  report.peak_device_bytes = team.max(static_cast<Count>(runtime_.device().counters().peak_bytes));
}

template <class T>
void DistSolver<T>::precondition(DistVectors<T>& x, DistVectors<T>& y) {
  require_alike(runtime_, given_.rows, given_.columns, x, y, "y");
  require_attempt();
  if (!repartition_) return attempt_->apply_preconditioner(x.block(), y.block());
  DistVectors<T> moved = repartition_->brought(std::as_const(x).block());
  DistVectors<T> result(runtime_, moved.rows, moved.columns);
  runtime_.team().agree();
  attempt_->apply_preconditioner(moved.block(), result.block());
  repartition_->send_back(result.block(), y.block());
}

#define STRAKE_INSTANTIATE(T) template class DistSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
