#include "dist/solve/dist_solver.hpp"

#include "dist/amg/multigrid.hpp"
#include "dist/solve/saving.hpp"
#include "dist/solve/validation.hpp"
#include "kernels/sparse/entrywise.hpp"

namespace strake::detail {
namespace {

template <class T>
void conjugate_all(Device& device, Buffer<T>& values) {
  for_each(device, values.size(), Conjugate<T>{values.data()});
}

/// The path smoother otherwise selects amg, which would ignore the gradient.
template <class T>
Options with_owner_of_smoother(Options options, const SideData<T>& side) {
  if (side.discretisation.gradient != nullptr && !subtree(options, "smoother").names().empty() &&
      subtree(options, "coarse").names().empty())
    resolve_auto(options, "precond", "ams");
  return options;
}

}  // namespace

template <class T>
DistSolver<T>::DistSolver(const DistMatrix<T>& matrix, const Options& options,
                          const SideData<T>& side, bool defers)
    : given_(matrix),
      precond_matrix_(side.precond_matrix != &matrix ? side.precond_matrix : nullptr),
      runtime_(matrix.runtime),
      asked_(options),
      options_(validate_options(matrix, with_owner_of_smoother(options, side))),
      revision_(matrix.revision),
      precond_revision_(precond_matrix_ != nullptr ? precond_matrix_->revision : 0) {
  const Stopwatch clock;
  check_near_nullspace(matrix, side.near_nullspace);
  const Given what{.has_product = static_cast<bool>(side.product.apply),
                   .has_preconditioner = static_cast<bool>(side.preconditioner.apply),
                   .has_near_nullspace = side.near_nullspace != nullptr,
                   .null_vectors = side.nullspace != nullptr ? side.nullspace->columns : -1};
  validate_side_data(matrix, precond_matrix_, what, options_);
  const GivenDiscretisation<T>& told = side.discretisation;
  check_discretisation(matrix, told, options_);
  auto problem = std::make_unique<Problem<T>>(matrix);
  if (precond_matrix_ != nullptr) precond_problem_ = std::make_unique<Problem<T>>(*precond_matrix_);
  std::optional<DistVectors<T>> modes;
  if (told.coordinates != nullptr && told.gradient == nullptr && side.near_nullspace == nullptr) {
    if (auto found =
            rigid_body_modes(precond_problem_ ? *precond_problem_ : *problem, *told.coordinates))
      modes.emplace(std::move(*found));
  }
  SideData<T> completed = side;
  if (modes) completed.near_nullspace = &*modes;
  deferred_partition_ = DeferredPartition<T>::if_wanted(*problem, completed, options_);
  ordered_ = std::make_unique<OrderedSystem<T>>(matrix, nullptr, std::move(problem),
                                                precond_problem_.get(), completed, options_);
  schur_revision_ = schur_revision();
  fallback().setup_seconds = runtime_.comm().max(clock.seconds());
  if (!defers) set_up();
}

template <class T>
std::optional<Stop> DistSolver<T>::partition(const SetUpLimits& limits, Count columns) {
  if (!deferred_partition_) return {};
  std::optional<Stop> stop = deferred_partition_->try_on(ordered_, options_, limits, columns);
  if (!stop) deferred_partition_.reset();
  return stop;
}

template <class T>
std::optional<Stop> DistSolver<T>::set_up(const std::function<bool()>& stop_check) {
  const auto limits = [&] {
    return SetUpLimits{number_option(options_, "time_limit"), fallback().setup_seconds.value_or(0),
                       stop_check};
  };
  if (std::optional<Stop> stop = partition(limits())) return stop;
  // With empty rows, b may show at once that no set-up is worth making.
  if (has_empty_rows(ordered_->system)) return {};
  return fallback().prepare(limits());
}

template <class T>
bool DistSolver<T>::has_empty_rows(System<T>& system) const {
  return !is_least_squares(options_.get("method")) && !system.is_matrix_free() &&
         system.sizes().has_empty_row;
}

template <class T>
Count DistSolver<T>::schur_revision() const {
  const DistMatrix<T>* schur_matrix = ordered_->discretisation->view().schur_matrix;
  return schur_matrix != nullptr ? schur_matrix->revision : 0;
}

template <class T>
bool DistSolver<T>::has_new_values() const {
  return revision_ != given_.revision || schur_revision_ != schur_revision() ||
         (precond_matrix_ != nullptr && precond_revision_ != precond_matrix_->revision);
}

template <class T>
void DistSolver<T>::catch_up(bool keeps_preconditioner) {
  if (has_new_values()) {
    const bool is_new = revision_ != given_.revision;
    const bool is_precond_new = precond_problem_ && precond_revision_ != precond_matrix_->revision;
    const bool affects_preconditioner =
        (precond_problem_ ? is_precond_new : is_new) || schur_revision_ != schur_revision();
    fallback().take_new_values(affects_preconditioner, [&] {
      const bool precond_holds = !is_precond_new || precond_problem_->update();
      if (!is_new) return precond_holds;
      augmented_solver_.reset();
      symmetry_.reset();
      if (ordered_->repartition) ordered_->repartition->take_values(given_);
      const bool holds = ordered_->problem->update();
      ordered_->system.take_new_values();
      if (ordered_->null_space) ordered_->null_space->take_new_values();
      return holds && precond_holds;
    });
    revision_ = given_.revision;
    schur_revision_ = schur_revision();
    if (precond_problem_) precond_revision_ = precond_matrix_->revision;
  }
  fallback().keeps_preconditioner = keeps_preconditioner;
}

template <class T>
bool DistSolver<T>::is_transposed(const Options& overrides) const {
  const bool is_overridden = std::ranges::count(overrides.names(), "op") > 0;
  return (is_overridden ? overrides : options_).get("op") != "n";
}

/// Aᵀ·x = b is the conjugate of Aᴴ·x̄ = b̄. A matrix that equals its transpose or its adjoint needs
/// no second copy for either.
template <class T>
Report DistSolver<T>::solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor,
                            const std::string& checkpoint, const Options& overrides,
                            const std::function<bool()>& stop_check,
                            const ColumnsViewer<T>& viewer) {
  if (&b == &x) fail(ErrorCode::invalid_argument, "b and x must not be the same vectors");
  const bool transposes = is_transposed(overrides);
  const bool has_rtol = std::ranges::count(overrides.names(), "rtol") > 0;
  // A limit for this solve alone does not reach back before it.
  const bool has_own_limit = std::ranges::count(overrides.names(), "time_limit") > 0;
  Call call{.settings = with_overrides(options_, overrides),
            .is_rtol_named = (has_rtol ? overrides : asked_).get("rtol") != "auto",
            .is_adjoint = transposes,
            .monitor = monitor,
            .checkpoint = checkpoint,
            .stop_check = stop_check,
            .viewer = viewer,
            .earlier_seconds = has_own_limit ? 0 : fallback().setup_seconds.value_or(0)};
  require_alike(runtime_, transposes ? given_.columns : given_.rows,
                transposes ? given_.rows : given_.columns, b, x, "the initial guess");
  runtime_.comm().require_same(checkpoint, "the checkpoint");

  const std::string op = call.settings.get("op");
  bool conjugates = op == "t";
  if (transposes && ordered_->system.is_square() && !ordered_->system.is_matrix_free()) {
    if (!symmetry_) symmetry_ = exact_symmetry(ordered_->system.matrix);
    call.is_adjoint = !symmetry_->hermitian && !symmetry_->symmetric;
    if (symmetry_->symmetric) conjugates = op == "c";
  }
  Report report =
      kIsComplex<T> && conjugates ? solve_conjugated(b, x, call) : solve_as_given(b, x, call);
  for (const OptionSpec& spec : option_table()) {
    // The plan has set rtol to the value that reproduces its result.
    if ((spec.scope & kPerSolve) != 0 && spec.name != "rtol")
      report.options.set(spec.name, call.settings.get(spec.name));
  }
  report.columns = b.columns;
  describe(report);
  return report;
}

template <class T>
Report DistSolver<T>::solve_conjugated(const DistVectors<T>& b, DistVectors<T>& x,
                                       const Call& call) {
  Device& device = runtime_.device();
  const MultiVectorView<const Wide<T>> given = b.as_given(wide_rhs_);
  auto values = Buffer<Wide<T>>::copy_of(device, given.data, b.values.size());
  conjugate_all(device, values);
  DistVectors<T> rhs(runtime_, b.rows, b.columns);
  rhs.adopt(std::move(values));
  DistVectors<T> iterate = copy_of(runtime_, x.rows, std::as_const(x).view());
  conjugate_all(device, iterate.values);
  runtime_.comm().check_errors();
  Call conjugated = call;
  if (call.viewer) {
    conjugated.viewer = [&](DistVectors<T>& latest) {
      conjugate_all(device, latest.values);
      call.viewer(latest);
    };
  }
  Report report = solve_as_given(rhs, iterate, conjugated);
  conjugate_all(device, iterate.values);
  device.copy(x.view().data, iterate.values.data(), iterate.values.bytes(), Stream::main);
  device.wait();
  return report;
}

/// The adjoint of a tall matrix is wide, and gets plans of its own. They share the two matrices.
template <class T>
Report DistSolver<T>::solve_rectangular_adjoint(const DistVectors<T>& b, DistVectors<T>& x,
                                                const Call& call) {
  if (!adjoint_solver_) {
    adjoint_solver_ = std::make_unique<DistSolver>(
        ordered_->problem->adjoint().matrix, Options(asked_).set("op", "n"), SideData<T>{}, true);
  }
  fallback().setup_seconds.reset();  // This call has been charged with them.
  adjoint_solver_->catch_up(false);
  Call forward = call;
  forward.is_adjoint = false;
  return adjoint_solver_->solve_as_given(b, x, forward);
}

template <class T>
Report DistSolver<T>::solve_as_given(const DistVectors<T>& b, DistVectors<T>& x, const Call& call) {
  if (call.is_adjoint && !ordered_->system.is_square())
    return solve_rectangular_adjoint(b, x, call);
  const std::optional<double> time_limit = number_option(call.settings, "time_limit");
  const std::optional<Stop> stop = partition(
      {time_limit, call.earlier_seconds + call.clock.seconds(), call.stop_check}, b.columns);
  const Repartition<T>* repartition = ordered_->repartition.get();
  System<T>& system = call.is_adjoint ? ordered_->system.adjoint() : ordered_->system;
  const MultiVectorView<const Wide<T>> rhs = b.as_given(wide_rhs_);
  std::unique_ptr<Saving<T>> saving;
  if (!call.checkpoint.empty()) {
    saving = std::make_unique<Saving<T>>(call.checkpoint, given_, b, repartition,
                                         number_option(options_, "checkpoint_interval"));
  }
  const bool is_resumed = saving && saving->resume(x);
  const auto number = [&](const char* name) {
    return number_option(call.settings, name).value_or(0);
  };
  const auto view = [&](MultiVectorView<const T> latest) {
    DistVectors<T> given = repartition != nullptr ? DistVectors<T>(runtime_, x.rows, x.columns)
                                                  : copy_of(runtime_, x.rows, latest);
    runtime_.comm().check_errors();
    if (repartition != nullptr) repartition->send_back(latest, given.view());
    call.viewer(given);
  };
  const SolveRequest<T> request{
      .tolerances = {number("rtol"), number("atol"), call.is_rtol_named, !is_resumed},
      .limits = {.max_iterations = static_cast<Count>(number("max_iterations")),
                 .seconds = time_limit,
                 .spent_seconds = call.earlier_seconds + call.clock.seconds()},
      .monitor = call.monitor,
      .saver = saving.get(),
      .stop_check = call.stop_check,
      .viewer = call.viewer ? IterateViewer<T>(view) : nullptr};
  Report report;
  if (stop) {
    report = report_stop(*stop, system, rhs, x.view(), request);
  } else if (repartition != nullptr) {
    const DistVectors<Wide<T>> moved_b = repartition->renumbered_copy(rhs);
    DistVectors<T> moved_x = repartition->renumbered_copy(std::as_const(x).view());
    report = solve_with(system, moved_b.view(), moved_x.view(), request);
    repartition->send_back(moved_x.view(), x.view());
  } else {
    report = solve_with(system, rhs, x.view(), request);
  }
  if (saving) report.checkpoint_error = saving->finish(x, report.status);
  report.resumed = is_resumed;
  return report;
}

template <class T>
Report DistSolver<T>::solve_in_order(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                                     const SolveRequest<T>& request) {
  return solve_with(ordered_->system, b, x, request);
}

template <class T>
Report DistSolver<T>::solve_with(System<T>& system, MultiVectorView<const Wide<T>> b,
                                 MultiVectorView<T> x, const SolveRequest<T>& request) {
  system.begin_solve();
  return ordered_->null_space ? solve_projected(system, b, x, request)
                              : solve_system(system, b, x, request);
}

template <class T>
Report DistSolver<T>::solve_by_plans(System<T>& system, MultiVectorView<const Wide<T>> b,
                                     MultiVectorView<T> x, SolveRequest<T> request) {
  const Stopwatch clock;
  fallback().expect(b.columns);
  // The set-up also finds the fixed unknowns of the present values.
  if (const std::optional<Stop> stop = fallback().prepare_for(system, set_up_limits(request)))
    return report_stop(*stop, system, b, x, request);
  request.limits.spent_seconds += clock.seconds();
  if (ordered_->null_space || system.is_matrix_free() || is_least_squares(options_.get("method")))
    return fallback().solve(system, b, x, request);
  find_constant_null_vector(system);
  const auto consistent =
      system.null_vectors ? consistent_part(system, b, request.tolerances) : std::nullopt;
  if (!consistent) return fallback().solve(system, b, x, request);
  Report report = fallback().solve(system, consistent->view(), x, request);
  const Result measured = measures_of<T>(system, b, x);
  report.residual = measured.residual;
  report.backward_error = measured.backward_error;
  if (report.status != Status::converged) return report;
  report.status = Status::singular;
  report.message = fmt::format(
      "the matrix is singular, with a free constant in the field of the constraints, and b is "
      "inconsistent: no residual can be below {:.1e}; x solves the consistent part, and for a flow "
      "the inflow must equal the outflow",
      report.residual);
  return report;
}

template <class T>
Report DistSolver<T>::solve_projected(System<T>& system, MultiVectorView<const Wide<T>> b,
                                      MultiVectorView<T> x, SolveRequest<T> request) {
  const Stopwatch clock;
  std::optional<Stop> stop;
  if (!has_empty_rows(system)) stop = fallback().prepare(set_up_limits(request));
  if (stop) return report_stop(*stop, system, b, x, request);
  NullSpace<T>& null_space = *ordered_->null_space;
  null_space.prepare(system, [&](MultiVectorView<const Wide<T>> rhs, MultiVectorView<T> left) {
    // The error of these vectors limits how consistent the projected b is, so they are solved
    // for nearly to rounding. That counts as set-up.
    SolveRequest<T> exactly{
        .tolerances = {.rtol = 1000 * kEpsilon<T>, .is_rtol_named = false},
        .limits = {.max_iterations = whole_option(Options(), "max_iterations"),
                   .seconds = request.limits.seconds,
                   .spent_seconds = request.limits.spent_seconds + clock.seconds()},
        .stop_check = request.stop_check};
    if (request.stop_check) {
      exactly.monitor = [&](const Progress& /*now*/) {
        return clock.seconds() > kSecondsBetweenLooks && request.stop_check();
      };
    }
    const Report report = solve_by_plans(ordered_->system.adjoint(), rhs, left, exactly);
    fallback().setup_seconds = report.seconds.setup + report.seconds.solve;
    if (report.status == Status::interrupted || report.status == Status::time_limit)
      stop = {report.status, report.message};
    return !stop && report.residual <= std::sqrt(kEpsilon<T>);
  });
  if (stop) {
    null_space.take_new_values();  // The next solve must look for the left null vectors again.
    return report_stop(*stop, system, b, x, request);
  }
  request.limits.spent_seconds += clock.seconds();
  DistVectors<Wide<T>> projected = copy_of(runtime_, system.matrix.rows, b);
  const double removed = project_onto_range(system, projected.view());
  for (Count j = 0; j < x.columns; ++j) system.null_vectors->remove_from(x[j]);
  Report report = solve_system(system, projected.view(), x, request);
  report.projection = removed;
  return report;
}

template <class T>
Report DistSolver<T>::solve_system(System<T>& system, MultiVectorView<const Wide<T>> b,
                                   MultiVectorView<T> x, const SolveRequest<T>& request) {
  const Stopwatch clock;
  const std::optional<Result> hopeless =
      has_empty_rows(system) ? inconsistent_empty_row<T>(system, b, x, request.tolerances)
                             : std::nullopt;
  if (hopeless)
    return report_without_plan(*hopeless, request, runtime_.comm().max(clock.seconds()));
  Report report = solve_by_plans(system, b, x, request);
  const bool is_stuck = report.status == Status::stagnated || report.status == Status::breakdown;
  const bool is_plan_open = asked_.get("method") == "auto" && asked_.get("precond") == "auto";
  if (is_stuck && is_plan_open && !system.is_square()) {
    SolveRequest<T> rest = request;
    rest.limits.spent_seconds += clock.seconds();
    if (!augmented_solver_) augmented_solver_.emplace(ordered_->system, options_);
    augmented_solver_->take_over(b, x, rest, report);
  }
  return report;
}

template <class T>
Report DistSolver<T>::report_without_plan(const Result& result, const SolveRequest<T>& request,
                                          double seconds) {
  Report report;
  report.options = Options(options_).set("rtol", request.tolerances.rtol);
  report.method = report.plan.name = options_.get("method");
  report.precond = options_.get("precond");
  report.seconds.setup = std::exchange(fallback().setup_seconds, std::nullopt).value_or(0);
  report.seconds.solve = seconds;
  report.attempts.push_back({.method = report.method,
                             .precond = report.precond,
                             .details = "",
                             .residual = result.residual,
                             .seconds = {report.seconds.setup, report.seconds.solve},
                             .reason = result.message});
  const std::vector<Plan> no_plans;
  FallbackPolicy policy(no_plans, 0);
  policy.repeat(result);
  policy.conclude(report);
  return report;
}

template <class T>
Report DistSolver<T>::report_stop(const Stop& stop, System<T>& system,
                                  MultiVectorView<const Wide<T>> b, MultiVectorView<const T> x,
                                  const SolveRequest<T>& request) {
  Result result = measures_of<T>(system, b, x);
  result.status = stop.status;
  result.message = stop.message;
  result.error_estimate = kUnknown;
  result.checks = "the residual of the initial guess";
  return report_without_plan(result, request, 0);
}

template <class T>
void DistSolver<T>::describe(Report& report) const {
  HostCommunicator& comm = runtime_.comm();
  report.rows = given_.rows.total();
  report.nnz = given_.entries;
  System<T>& system = ordered_->system;
  report.fixed_unknowns = system.fixed() != nullptr ? system.fixed()->count() : 0;
  if (system.is_matrix_free()) {
    report.checks +=
        "; with no matrix, the rows' sizes are estimated and the residual is as exact as the "
        "product";
  }
  report.ranks = comm.size();
  report.halo = total_halo(system.matrix);
  report.device = options_.get("device");
  report.transport = options_.get("transport");
  report.storage = comm.broadcast(std::string(system.product.storage_name()));
  report.peak_device_bytes = comm.max(static_cast<Count>(runtime_.device().counters().peak_bytes));
}

template <class T>
PreconditionerCall<T>& DistSolver<T>::preconditioner() {
  partition({});
  Attempt<T>& attempt = fallback().attempt();
  attempt.prepare_call(ordered_->repartition.get());
  return *attempt.call();
}

template <class T>
PreconditionerCall<T>* DistSolver<T>::ready_preconditioner(bool keeps_preconditioner) const {
  const Attempt<T>* attempt = fallback().current_attempt(keeps_preconditioner);
  return attempt != nullptr && !has_new_values() ? attempt->call() : nullptr;
}

#define STRAKE_INSTANTIATE(T) template class DistSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
