#include "dist/solve/attempt.hpp"

#include "dist/amg/multigrid.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
Attempt<T>::Attempt(System<T>& system, const PreconditionerSource<T>& source, Options plan)
    : primal_(system),
      system_(&system),
      runtime_(system.matrix.runtime),
      set_up_(system, source, std::move(plan)),
      options_(set_up_.options()),
      method_(method_named<T>(options_.get("method"))),
      widest_(system.is_matrix_free() || source.callback.apply ? 1 : kMaxRightHandSides) {
  // Factors are destroyed collectively, so all ranks must fail before any drops its members.
  runtime_.comm().collectively([&] { update(); });
}

template <class T>
void Attempt<T>::update() {
  const TraceRange range("set-up");
  drop_driver();
  is_stale_ = false;
  set_up_.update();
  cycle_trust_ = trust_in_cycle();  // Its vectors are freed before the driver's are made.
  update_system();
  // Refinement that does not halve a random error in a step will never converge.
  constexpr double kHopelessRate = 0.5;
  if (set_up_.result().may_hide_singularity && !set_up_.evidence.obstacle) {
    set_up_.evidence.refinement = refine_an_error(*system_, *driver_, 1);
    if (!(set_up_.evidence.refinement.rate < kHopelessRate))
      set_up_.evidence.obstacle = {Status::singular, singular_to_rounding<T>()};
  }
}

template <class T>
void Attempt<T>::update_system() {
  drop_driver();
  if (method_.is_least_squares()) {
    least_squares_.reset();
    least_squares_ =
        std::make_unique<LeastSquaresSetUp<T>>(system_->problem, options_.get("precond") != "none");
  }
  choose_weights();
  build_driver(1);
  if (set_up_.evidence.unmatched > 0 || (set_up_.result().has_null_vector && !is_stale_))
    system_->is_known_singular = true;
}

template <class T>
void Attempt<T>::turn_to(System<T>& system) {
  if (solves(system)) return;
  // The adjoint is made from the present values, so the rest of the set-up must have them too.
  if (is_stale_ && !set_up_.has_adjoint()) update();
  drop_driver();
  system_ = &system;
  system.problem.store_as(set_up_.storage());
  if (system.is_adjoint()) set_up_.prepare_adjoint();
  update_system();
}

/// A mode that the cycle misses slows the iteration down, and so is noticed, unless its eigenvalue
/// is tiny. That takes a large contrast among the rows, which only aggregation on a regular
/// M-matrix can be relied on to follow. Or it takes a matrix that is not an M-matrix, whose terms
/// cancel on other vectors than smooth ones. A cycle that misses those estimates nothing.
template <class T>
std::optional<CycleTrust> Attempt<T>::trust_in_cycle() {
  // The margin and the contrast are heuristic, and err towards a second solve for the error.
  constexpr double kMargin = 30;
  constexpr double kHarmlessContrast = 100;
  if (!set_up_.result().estimates_error || set_up_.evidence.obstacle) return {};
  Inspection<T>& inspection = system_->remaining();
  const bool is_m_matrix = inspection.is_m_matrix();
  const std::optional<double> condition =
      is_m_matrix ? 1 : probe_cycle(*system_, *inverse(), whole_option(options_, "block_size"));
  if (!condition) return {};
  const double excess = inspection.sizes().contrast() / kHarmlessContrast;
  const bool is_harmless = excess <= 1 || (set_up_.evidence.nullity == 0 && is_m_matrix);
  return CycleTrust{is_harmless ? kMargin : kMargin * excess, *condition};
}

/// Refinement alone copes with a moderate contrast, at no cost to each iteration. Whole factors
/// need no weights, and they would change a least-squares problem.
template <class T>
void Attempt<T>::choose_weights() {
  const bool is_hermitian = method_.needs_hermitian();
  const double bearable_contrast = std::pow(kEpsilon<T>, is_hermitian ? -0.75 : -0.5);
  const RowSizes<T>& free =
      system_->is_matrix_free() ? system_->sizes() : system_->remaining().sizes();
  const bool is_wanted =
      least_squares() == nullptr && !set_up_.is_exact() && free.contrast() > bearable_contrast;
  if (is_wanted != weights_.has_value()) drop_driver();
  if (!is_wanted) return weights_.reset();
  if (!weights_) weights_ = system_->space.template vector<double>();
  const bool uses_diagonal = is_hermitian && !system_->is_matrix_free();
  system_->space.each(ChooseRowWeights<T>{
      system_->sizes().values.data(),
      uses_diagonal ? system_->given().diagonal.entries.data() : nullptr,
      std::sqrt(free.largest) * std::sqrt(free.smallest), is_hermitian, weights_->data()});
}

template <class T>
FixedUnknowns<T>* Attempt<T>::fixed() const {
  return least_squares() == nullptr && !set_up_.evidence.obstacle ? system_->fixed() : nullptr;
}

template <class T>
void Attempt<T>::drop_driver() {
  call_.reset();
  outer_loop_.reset();
  driver_.reset();
}

template <class T>
void Attempt<T>::build_driver(int width) {
  const DistMatrix<T>& matrix = system_->matrix;
  // Multigrid needs few iterations where b is consistent, and no number will do where it is not.
  constexpr Count kPatienceIfSingular = 100;
  DriverSettings settings{
      matrix.rows.total(),
      whole_option(options_, "restart"),
      number_option(options_, "batch"),
      set_up_.evidence.nullity > 0
          ? kPatienceIfSingular
          : stagnation_window_for(matrix.rows.total(), method_.needs_hermitian()),
      matrix.first_row(),
      width};
  std::optional<const double*> weights;
  if (weights_) weights = weights_->data();
  if (weights) settings.weights = RowWeights{*weights, method_.needs_hermitian()};
  drop_driver();
  free_rows_.reset();
  if (system_->is_adjoint() && set_up_.is_lifted() && fixed() != nullptr)
    free_rows_ = std::make_unique<FreeRows<T>>(system_->problem);
  driver_ =
      std::make_unique<Driver<T>>(system_->space, free_rows_ ? *free_rows_ : system_->solved(),
                                  inverse(), method_.make, settings, least_squares());
  outer_loop_ = std::make_unique<OuterLoop<T>>(
      *system_, *driver_,
      PlanFacts<T>{fixed(), weights, least_squares(), method_.products, free_rows_.get(),
                   kind_of(options_).has(kStructured)});
  runtime_.device().wait();
}

template <class T>
void Attempt<T>::fit_driver(Count columns) {
  for (;;) {
    const auto width =
        static_cast<int>(columns > 1 ? ceil_div(columns, ceil_div(columns, widest_)) : 1);
    if (outer_loop_ && driver_->width() == width) return;
    try {
      return runtime_.comm().collectively([&] { build_driver(width); });
    } catch (const Error& error) {
      drop_driver();
      if (error.code() != ErrorCode::out_of_memory || width == 1) throw;
      widest_ = width / 2;
    }
  }
}

template <class T>
bool Attempt<T>::has_singular_factors() const {
  return set_up_.multigrid() == nullptr &&
         set_up_.evidence.nullity + set_up_.evidence.unmatched > 0;
}

template <class T>
bool Attempt<T>::is_singular(const T* x, Count iterations) {
  if (system_->is_square() && !system_->is_known_singular) {
    system_->is_known_singular =
        finds_null_vector(*system_, *driver_, x, set_up_.is_exact() ? 1 : iterations);
  }
  return system_->is_known_singular;
}

template <class T>
Result Attempt<T>::refine(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                          const SolveRequest<T>& request) {
  // A cycle of older values may miss more, by an amount that is not known.
  constexpr double kStaleMargin = 100;
  fit_driver(b.columns);
  // The search for a null vector costs several solves, so the columns share one that finds none.
  Count searched = -1;
  const auto is_singular_for = [&](const T* iterate, Count iterations) {
    if (b.columns > 1 && iterations <= 2 * searched) return system_->is_known_singular;
    searched = iterations;
    return is_singular(iterate, iterations);
  };
  typename OuterLoop<T>::Trust trust{cycle_trust_, is_singular_for};
  if (trust.cycle && is_stale_) trust.cycle->margin *= kStaleMargin;
  return outer_loop_->solve(b, x, request, trust);
}

template <class T>
Result Attempt<T>::solve(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                         SolveRequest<T> request) {
  const Stopwatch clock;
  Limits& limits = request.limits;
  if (set_up_.evidence.obstacle)
    limits.spent_iterations = limits.max_iterations;  // The guess is still checked: it may do.
  if (system_->is_matrix_free()) runtime_.comm().collectively([&] { choose_weights(); });
  Result result = refine(b, x, request);
  if (result.method_failed && !result.was_too_slow && set_up_.multigrid() != nullptr &&
      set_up_.multigrid()->can_widen()) {
    drop_driver();  // Its recording uses the old cycle.
    set_up_.widen();
    const Count earlier = result.iterations;
    limits.spent_iterations += earlier;
    limits.spent_seconds += clock.seconds();
    request.tolerances.is_guess = false;
    result = refine(b, x, request);
    result.iterations += earlier;
  }
  if (result.is_at_floor || is_stale_) return result;
  const bool is_stuck = result.status == Status::stagnated || result.status == Status::breakdown;
  const std::optional<Count> enough = set_up_.result().iterations_if_regular;
  if (is_stuck && enough && !set_up_.evidence.obstacle && result.residual > kSuspect)
    set_up_.evidence.refinement = refine_an_error(*system_, *driver_, *enough);
  diagnose(*system_, options_, set_up_.evidence, b, request.tolerances, result);
  return result;
}

template <class T>
Result Attempt<T>::solve_afresh(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                                SolveRequest<T> request) {
  VectorSpace& space = system_->space;
  MultiVector<T> fresh(space.device(), space.size(), x.columns);
  Buffer<Wide<T>> residual = space.vector<Wide<T>>();
  fresh.zero();
  space.communicator().check_errors();
  request.saver = nullptr;
  Result result = solve(b, fresh, request);
  for (Count j = 0; j < x.columns; ++j) {
    const auto misfit = [&](const T* candidate) {
      system_->product.residual(b[j], candidate, residual.data());
      return space.norm(residual.data());
    };
    if (result.status == Status::converged || misfit(fresh[j]) <= misfit(x[j])) {
      space.each(Copy<T>{fresh[j], x[j]});
    } else {
      result.error_estimate = kUnknown;
    }
  }
  outer_loop_->describe(b, x, result);
  return result;
}

template <class T>
void Attempt<T>::reject_if_bloated(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                                   const Tolerances& tolerances, Result& result) {
  // The verdict accepts an x at the floor only if its row-scaled residual rules this out.
  if (!has_singular_factors() || result.is_at_floor || !is_bloated<T>(*system_, b, x, tolerances))
    return;
  for (Count j = 0; j < x.columns; ++j) system_->space.each(Fill<T>{T{}, x[j]});
  if (std::exchange(result.status, Status::singular) != Status::singular) {
    result.message =
        "the matrix is singular, and x grew so large that rounding would hide its residual";
  }
  result.method_failed = true;
  result.error_estimate = kUnknown;
  outer_loop_->describe(b, x, result);
}

template <class T>
void Attempt<T>::prepare_call(const Repartition<T>* repartition) {
  if (set_up_.evidence.obstacle)
    fail(ErrorCode::invalid_input, "{}", set_up_.evidence.obstacle->second);
  if (least_squares() != nullptr)
    fail(ErrorCode::invalid_argument, "{} has no preconditioner to apply", method_.name);
  if (call_) return;
  fit_driver(1);
  call_ = runtime_.comm().collectively([&] {
    return std::make_unique<PreconditionerCall<T>>(primal_.space, set_up_.inverse(false),
                                                   set_up_.is_lifted() ? &primal_.problem : nullptr,
                                                   repartition);
  });
}

template <class T>
std::vector<Report::Phase> Attempt<T>::profile(const Report& report) {
  fit_driver(1);
  return profile_of(*system_, inverse(), set_up_.multigrid(), set_up_.times(), report);
}

#define STRAKE_INSTANTIATE(T) template class Attempt<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
