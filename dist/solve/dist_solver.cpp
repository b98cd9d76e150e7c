#include "dist/solve/dist_solver.hpp"

#include "core/options/table.hpp"
#include "dist/solve/choices.hpp"

namespace strake::detail {
namespace {

Limits limits_of(const Options& options) {
  return {number_option(options, "rtol").value_or(0), number_option(options, "atol").value_or(0),
          static_cast<Count>(number_option(options, "max_iterations").value_or(0)),
          number_option(options, "time_limit")};
}

Monitor numbered(const Monitor& monitor, std::size_t attempt) {
  if (!monitor) return {};
  return [&monitor, attempt](Progress now) {
    now.attempt = static_cast<int>(attempt);
    monitor(now);
  };
}

/// Where ranks have rows enough to be worth it, and receive over half as many elements.
template <class T>
bool has_large_halo(const DistMatrix<T>& matrix) {
  constexpr Count kFewestRowsPerRank = 4096;
  const Count rows = matrix.rows.total();
  return rows >= kFewestRowsPerRank * matrix.rows.ranks() && 2 * total_halo(matrix) > rows;
}

}  // namespace

template <class T>
DistSolver<T>::DistSolver(const DistMatrix<T>& matrix, const Options& options,
                          const DistVectors<T>* near_nullspace)
    : given_(matrix), runtime_(matrix.runtime), options_(settle_options(matrix, options)) {
  const Stopwatch clock;
  check_near_nullspace(matrix, near_nullspace);
  if (near_nullspace != nullptr && options_.get("preprocess") != "auto" &&
      options_.get("preprocess") != "none")
    fail(ErrorCode::invalid_argument,
         "near-null vectors are those of the matrix as given, so preprocess must be none");
  system_ = std::make_unique<System<T>>(matrix);
  choose_partition();
  if (near_nullspace != nullptr && repartition_) {
    system_->near_nullspace.emplace(repartition_->brought(near_nullspace->block()));
  } else if (near_nullspace != nullptr) {
    const Buffer<T>& values = near_nullspace->values;
    system_->near_nullspace.emplace(runtime_, matrix.rows, near_nullspace->columns).values =
        Buffer<T>::copy_of(runtime_.device(), values.data(), values.size());
  }

  auto inspection = std::make_unique<Inspection<T>>(system_->matrix, system_->product);
  plans_ = plans_for(*inspection, options_, near_nullspace != nullptr);
  Climb start(plans_, 0);
  set_up(start, std::move(inspection), passed_over_);
  setup_seconds_ = runtime_.team().max(clock.seconds());
}

template <class T>
void DistSolver<T>::choose_partition() {
  const std::string asked = options_.get("partition");
  if (runtime_.team().size() == 1 || given_.rows.total() != given_.columns.total()) return;
  const bool is_wanted =
      asked == "graph" || (asked == "auto" && !is_factorisation(options_.get("method")) &&
                           Repartition<T>::is_possible(given_) && has_large_halo(given_));
  if (!is_wanted) return;
  Inspection<T> inspection(given_, system_->product);
  const auto node_size = static_cast<int>(
      number_option(options_, "block_size").value_or(unknowns_at_a_node(inspection)));
  repartition_ = Repartition<T>::make(given_, node_size);
  // Some graphs have no good cut, and the copy would only cost memory.
  if (asked == "auto" && 4 * total_halo(repartition_->matrix) > 3 * total_halo(given_))
    return repartition_.reset();
  options_.set("partition", "graph");
  system_ = std::make_unique<System<T>>(repartition_->matrix);
  system_->given_row = [this](Count row) { return repartition_->given_row(row); };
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
      return;
    } catch (const Error& error) {
      attempt_.reset();
      inspection.reset();
      // Before any iteration, only multigrid has a plan after it that needs less.
      const bool has_fallback = climb.has_solved() || (options_.get("precond") == "auto" &&
                                                       options.get("precond") == "amg");
      if (error.code() != ErrorCode::out_of_memory || !has_fallback) throw;
      const double residual = attempts.empty() ? 1 : attempts.back().residual;
      attempts.push_back({options.get("method"), options.get("precond"), "", 0, residual,
                          runtime_.team().max(clock.seconds()), 0, error.what()});
      climb.pass_over();
    }
  }
}

template <class T>
void DistSolver<T>::refresh() {
  const Stopwatch clock;
  std::unique_ptr<Attempt<T>> attempt = std::move(attempt_);  // It is lost if this fails.
  runtime_.team().collectively([&] {
    if (repartition_) repartition_->take_values(given_);
    system_->product.refresh();
    if (attempt) attempt->refresh();
  });
  attempt_ = std::move(attempt);
  setup_seconds_ = runtime_.team().max(clock.seconds());
}

template <class T>
Report DistSolver<T>::climb(Block<const Wide<T>> b, Block<T> x, const Monitor& monitor) {
  Team& team = runtime_.team();
  const Stopwatch clock;
  Report report;
  if (!attempt_) {
    passed_over_.clear();
    Climb start(plans_, 0);
    set_up(start, nullptr, passed_over_);
  }
  report.attempts = passed_over_;
  double setup_seconds = setup_seconds_ + team.max(clock.seconds());
  Climb climb(plans_, plan_);
  while (climb.plan()) {
    const Stopwatch solving;
    Limits limits = limits_of(options_);
    limits.budget = climb.budget();
    limits.spent_iterations = climb.iterations();
    limits.spent_seconds = clock.seconds();
    const Monitor watch = numbered(monitor, report.attempts.size());
    const Outcome outcome = plans_[plan_].turn == Turn::last
                                ? attempt_->solve_afresh(b, x, limits, watch)
                                : attempt_->solve(b, x, limits, watch);
    attempt_->describe(report);
    report.seconds.solve = team.max(solving.seconds());
    report.attempts.push_back({report.method, report.precond, attempt_->details(),
                               outcome.iterations, outcome.residual, setup_seconds,
                               report.seconds.solve, outcome.message});
    climb.end_attempt(outcome);
    if (!climb.plan()) break;
    const Stopwatch setting_up;
    if (climb.plan() != plan_) set_up(climb, nullptr, report.attempts);
    setup_seconds = team.max(setting_up.seconds());
  }
  climb.conclude(report);
  report.seconds.setup =
      setup_seconds_ + std::max(team.max(clock.seconds()) - report.seconds.solve, 0.0);
  // A later b may suit an earlier plan, and must not start from the last resort.
  const bool has_moved = report.attempts.size() > passed_over_.size() + 1;
  if (has_moved && report.status != Status::converged) attempt_.reset();
  if (has_moved) setup_seconds_ = attempt_ ? setup_seconds : 0;
  return report;
}

template <class T>
Report DistSolver<T>::solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor) {
  if (&b == &x) fail(ErrorCode::invalid_argument, "b and x must not be the same vectors");
  require_alike(runtime_, given_.rows, given_.columns, b, x, "the initial guess");
  Buffer<Wide<T>> room;
  const Block<const Wide<T>> rhs = b.as_given(room);
  Report report;
  if (repartition_) {
    const DistVectors<Wide<T>> moved_b = repartition_->brought(rhs);
    DistVectors<T> moved_x = repartition_->brought(std::as_const(x).block());
    report = climb(moved_b.block(), moved_x.block(), monitor);
    repartition_->send_back(moved_x.block(), x.block());
  } else {
    report = climb(rhs, x.block(), monitor);
  }
  Team& team = runtime_.team();
  report.rows = given_.rows.total();
  report.nnz = given_.entries;
  report.ranks = team.size();
  report.halo = total_halo(system_->matrix);
  report.device = options_.get("device");
  report.transport = options_.get("transport");
  report.storage = team.broadcast(std::string(system_->product.storage_name()));
  report.peak_device_bytes = team.max(static_cast<Count>(runtime_.device().counters().peak_bytes));
  return report;
}

#define STRAKE_INSTANTIATE(T) template class DistSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
