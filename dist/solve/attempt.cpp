#include "dist/solve/attempt.hpp"

#include "core/options/table.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "dist/solve/choices.hpp"
#include "dist/solve/profile.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
Attempt<T>::Attempt(System<T>& system, Options plan)
    : system_(system),
      runtime_(system.matrix.runtime),
      options_(std::move(plan)),
      method_(method_named<T>(options_.get("method"))),
      set_up_(system, options_),
      widest_(system.has_callbacks() ? 1 : kWidestBlock) {
  resolve_choices(system.remaining(), options_);
  const bool is_brief = preconditioner_named<T>(options_.get("precond")).has(kStrong) ||
                        is_factorisation(method_.name);
  system.product.store_as(is_brief ? StorageChoice::for_few_products : StorageChoice::automatic);
  // Factors are destroyed collectively, so all ranks must fail before any drops its members.
  runtime_.team().collectively([&] { build(); });
}

template <class T>
void Attempt<T>::refresh() {
  drop_driver();
  is_stale_ = false;
  build();
}

template <class T>
void Attempt<T>::build() {
  const TraceRange range("set-up");
  set_up_.build();
  choose_weights();
  build_driver(1);
  if (set_up_.evidence.unmatched > 0) system_.is_known_singular = true;
  cycle_margin_ =
      set_up_.multigrid() != nullptr && !set_up_.evidence.obstacle ? cycle_margin() : std::nullopt;
  if (method_.name == "dense" && !set_up_.evidence.obstacle) {
    constexpr double kHopelessRate = 0.5;
    set_up_.evidence.refinement = refine_an_error(system_, *driver_, 1);
    if (!(set_up_.evidence.refinement.rate < kHopelessRate))
      set_up_.evidence.obstacle = {Status::singular, singular_to_rounding<T>()};
  }
}

/// A mode that the cycle misses slows the iteration down, and so is noticed, unless its eigenvalue
/// is tiny. That takes a large contrast among the rows, which only aggregation on a regular
/// M-matrix can be relied on to follow. Or it takes a matrix that is not diagonally dominant, whose
/// terms cancel on other vectors than smooth ones. A cycle that misses those estimates nothing.
template <class T>
std::optional<double> Attempt<T>::cycle_margin() {
  constexpr double kMargin = 30;
  constexpr double kHarmlessContrast = 100;
  Inspection<T>& inspection = system_.remaining();
  // Aggregation leaves the rotations of a solid to the smoother, so their share falls slowly.
  const double share = whole_option(options_, "block_size") > 1 ? 0.3 : 0.1;
  if (inspection.dominance().not_dominant > 0 &&
      !shrinks_any_error(system_, *set_up_.inverse(), share))
    return {};
  const double excess = inspection.sizes().contrast() / kHarmlessContrast;
  const bool is_harmless =
      excess <= 1 || (set_up_.evidence.nullity == 0 && inspection.is_m_matrix());
  return is_harmless ? kMargin : kMargin * excess;
}

/// Refinement alone copes with a moderate contrast, at no cost to each iteration. Whole factors
/// need no weights, and they would change a least-squares problem.
template <class T>
void Attempt<T>::choose_weights() {
  const bool is_hermitian = method_.needs_hermitian();
  const double bearable_contrast = std::pow(kEpsilon<T>, is_hermitian ? -0.75 : -0.5);
  const RowSizes<T>& free =
      system_.is_matrix_free() ? system_.sizes() : system_.remaining().sizes();
  const bool is_wanted = set_up_.least_squares() == nullptr && !is_factorisation(method_.name) &&
                         free.contrast() > bearable_contrast;
  if (is_wanted != weights_.has_value()) drop_driver();
  if (!is_wanted) return weights_.reset();
  if (!weights_) weights_ = system_.space.template vector<double>();
  const bool uses_diagonal = is_hermitian && !system_.is_matrix_free();
  system_.space.each(ChooseRowWeights<T>{
      system_.sizes().values.data(),
      uses_diagonal ? system_.given().diagonal.entries.data() : nullptr,
      std::sqrt(free.largest) * std::sqrt(free.smallest), is_hermitian, weights_->data()});
}

template <class T>
FixedUnknowns<T>* Attempt<T>::fixed() const {
  return set_up_.least_squares() == nullptr && !set_up_.evidence.obstacle ? system_.fixed()
                                                                          : nullptr;
}

template <class T>
void Attempt<T>::drop_driver() {
  outer_loop_.reset();
  driver_.reset();
}

template <class T>
void Attempt<T>::build_driver(int width) {
  const DistMatrix<T>& matrix = system_.matrix;
  if (set_up_.multigrid() != nullptr) set_up_.evidence.nullity = set_up_.multigrid()->nullity();
  // Multigrid needs few iterations where b is consistent, and no number will do where it is not.
  constexpr Count kPatienceIfSingular = 100;
  DriverSettings settings{matrix.rows.total(),
                          whole_option(options_, "restart"),
                          number_option(options_, "batch"),
                          set_up_.evidence.nullity > 0
                              ? kPatienceIfSingular
                              : patience_for(matrix.rows.total(), method_.needs_hermitian()),
                          matrix.first_row(),
                          width};
  std::optional<const double*> weights;
  if (weights_) weights = weights_->data();
  if (weights) settings.weights = RowWeights{*weights, method_.needs_hermitian()};
  drop_driver();
  driver_ = std::make_unique<Driver<T>>(system_.space, system_.solved(), set_up_.inverse(),
                                        method_.make, settings, set_up_.least_squares());
  outer_loop_ = std::make_unique<OuterLoop<T>>(
      system_, *driver_, PlanFacts<T>{fixed(), weights, set_up_.least_squares(), method_.products});
  runtime_.device().wait();
}

template <class T>
void Attempt<T>::fit_driver(Count columns) {
  for (;;) {
    const auto width =
        static_cast<int>(columns > 1 ? ceil_div(columns, ceil_div(columns, widest_)) : 1);
    if (outer_loop_ && driver_->width() == width) return;
    try {
      return runtime_.team().collectively([&] { build_driver(width); });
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
  if (system_.is_square() && !system_.is_known_singular) {
    system_.is_known_singular =
        finds_null_vector(system_, *driver_, x, is_factorisation(method_.name) ? 1 : iterations);
  }
  return system_.is_known_singular;
}

template <class T>
Result Attempt<T>::refine(Block<const Wide<T>> b, Block<T> x, const SolveRequest<T>& request) {
  constexpr double kStaleMargin = 100;
  fit_driver(b.columns);
  typename OuterLoop<T>::Trust trust{
      {}, [this](const T* iterate, Count iterations) { return is_singular(iterate, iterations); }};
  if (cycle_margin_) trust.cycle_margin = (is_stale_ ? kStaleMargin : 1) * *cycle_margin_;
  return outer_loop_->solve(b, x, request, trust);
}

template <class T>
Result Attempt<T>::solve(Block<const Wide<T>> b, Block<T> x, SolveRequest<T> request) {
  const Stopwatch clock;
  Limits& limits = request.limits;
  if (set_up_.evidence.obstacle)
    limits.spent_iterations = limits.max_iterations;  // The guess is still checked: it may do.
  if (system_.is_matrix_free()) runtime_.team().collectively([&] { choose_weights(); });
  Result result = refine(b, x, request);
  if (result.method_failed && !result.was_too_slow && set_up_.multigrid() != nullptr &&
      set_up_.multigrid()->can_widen()) {
    drop_driver();  // Its recording uses the old cycle.
    set_up_.multigrid()->widen();
    const Count earlier = result.iterations;
    limits.spent_iterations += earlier;
    limits.spent_seconds += clock.seconds();
    request.tolerances.is_guess = false;
    result = refine(b, x, request);
    result.iterations += earlier;
  }
  if (result.is_at_floor || is_stale_) return result;
  const bool is_stuck = result.status == Status::stagnated || result.status == Status::breakdown;
  if (is_stuck && !set_up_.evidence.obstacle && result.residual > kSuspect) {
    constexpr Count kIlutIterations = 100;
    if (method_.name == "direct")
      set_up_.evidence.refinement = refine_an_error(system_, *driver_, 1);
    if (options_.get("precond") == "ilut")
      set_up_.evidence.refinement = refine_an_error(system_, *driver_, kIlutIterations);
  }
  diagnose(system_, options_, set_up_.evidence, b, request.tolerances, result);
  return result;
}

template <class T>
Result Attempt<T>::solve_afresh(Block<const Wide<T>> b, Block<T> x, SolveRequest<T> request) {
  VectorSpace& space = system_.space;
  Columns<T> fresh(space.device(), space.size(), x.columns);
  Buffer<Wide<T>> residual = space.vector<Wide<T>>();
  fresh.zero();
  space.communicator().agree();
  request.saver = nullptr;
  Result result = solve(b, fresh, request);
  for (Count j = 0; j < x.columns; ++j) {
    const auto misfit = [&](const T* candidate) {
      system_.product.residual(b[j], candidate, residual.data());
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
void Attempt<T>::reject_if_bloated(Block<const Wide<T>> b, Block<T> x, const Tolerances& tolerances,
                                   Result& result) {
  // The verdict accepts an x at the floor only if its row-scaled residual rules this out.
  if (!has_singular_factors() || result.is_at_floor || !is_bloated<T>(system_, b, x, tolerances))
    return;
  for (Count j = 0; j < x.columns; ++j) system_.space.each(Fill<T>{T{}, x[j]});
  if (std::exchange(result.status, Status::singular) != Status::singular) {
    result.message =
        "the matrix is singular, and x grew so large that rounding would hide its residual";
  }
  result.method_failed = true;
  result.error_estimate = kUnknown;
  outer_loop_->describe(b, x, result);
}

/// A caller's vector need not be zero in the fixed rows, as the solver's residuals are. So what the
/// fixed unknowns' values contribute to the free rows is first moved to the right-hand side.
template <class T>
void Attempt<T>::move_fixed_columns(T* r, T* room) {
  VectorSpace& space = system_.space;
  if (image_.size() != space.size()) image_ = space.vector<T>();
  space.communicator().agree();
  fixed()->solve_fixed_rows(r, room);
  system_.product.apply({room}, {image_.data()});
  fixed()->zero_in(image_.data());
  space.each(Axpy<T>{T(-1), image_.data(), r});
}

template <class T>
void Attempt<T>::apply_preconditioner(Block<T> x, Block<T> y) {
  if (set_up_.evidence.obstacle)
    fail(ErrorCode::invalid_input, "{}", set_up_.evidence.obstacle->second);
  if (set_up_.least_squares() != nullptr)
    fail(ErrorCode::invalid_argument, "lsqr has no preconditioner to apply");
  fit_driver(1);
  VectorSpace& space = system_.space;
  for (Count j = 0; j < x.columns; ++j) {
    // A preconditioner in single precision needs a norm near 1.
    const auto scale = static_cast<Real<T>>(
        std::clamp<double>(scale_to_one(space.norm(x[j])), std::numeric_limits<Real<T>>::min(),
                           1 / std::numeric_limits<Real<T>>::min()));
    space.each(Scale<T>{T(scale), x[j]});
    if (set_up_.keeps_fixed_apart()) move_fixed_columns(x[j], y[j]);
    if (set_up_.inverse() != nullptr) {
      set_up_.inverse()->apply({x[j]}, {y[j]});
    } else {
      space.each(Copy<T>{x[j], y[j]});
    }
    space.each(Scale<T>{T(1 / scale), y[j]});
  }
}

template <class T>
std::vector<Report::Phase> Attempt<T>::profile(const Report& report) {
  fit_driver(1);
  return profile_of(system_, set_up_.inverse(), set_up_.multigrid(), report);
}

#define STRAKE_INSTANTIATE(T) template class Attempt<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
