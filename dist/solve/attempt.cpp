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
Attempt<T>::Attempt(System<T>& system, Options plan, std::unique_ptr<Inspection<T>> inspection)
    : system_(system),
      runtime_(system.matrix.runtime),
      options_(std::move(plan)),
      method_(method_named<T>(options_.get("method"))),
      set_up_(system, options_),
      widest_(system.has_callbacks() ? 1 : kWidestBlock) {
  resolve_choices(*inspection, options_);
  const bool is_brief = preconditioner_named<T>(options_.get("precond")).has(kStrong) ||
                        is_factorisation(method_.name);
  system.product.store_as(is_brief ? StorageChoice::for_few_products : StorageChoice::automatic);
  // Factors are destroyed collectively, so all ranks must fail before any drops its members.
  runtime_.team().collectively([&] { build(std::move(inspection)); });
}

template <class T>
void Attempt<T>::refresh() {
  driver_.reset();
  build(std::make_unique<Inspection<T>>(system_.matrix, system_.product));
}

template <class T>
void Attempt<T>::build(std::unique_ptr<Inspection<T>> inspection) {
  const TraceRange range("set-up");
  set_up_.build(std::move(inspection));
  build_driver(1);
  if (method_.name == "dense" && !set_up_.evidence.obstacle) {
    constexpr double kHopelessRate = 0.5;
    set_up_.evidence.refinement = refine_an_error(system_, *driver_, 1);
    if (!(set_up_.evidence.refinement.rate < kHopelessRate))
      set_up_.evidence.obstacle = {Status::singular, singular_to_rounding<T>()};
  }
}

template <class T>
void Attempt<T>::build_driver(int width) {
  const DistMatrix<T>& matrix = system_.matrix;
  if (set_up_.multigrid() != nullptr) set_up_.evidence.nullity = set_up_.multigrid()->nullity();
  // Multigrid needs few iterations where b is consistent, and no number will do where it is not.
  constexpr Count kPatienceIfSingular = 100;
  const DriverSettings settings{matrix.rows.total(),
                                whole_option(options_, "restart"),
                                number_option(options_, "batch"),
                                set_up_.evidence.nullity > 0
                                    ? kPatienceIfSingular
                                    : patience_for(matrix.rows.total(), method_.needs_hermitian()),
                                matrix.first_row(),
                                width};
  driver_.reset();
  driver_ = std::make_unique<Driver<T>>(system_.space, system_.solved(), set_up_.inverse(),
                                        method_.make, settings, set_up_.least_squares());
  runtime_.device().wait();
}

template <class T>
void Attempt<T>::fit_driver(Count columns) {
  for (;;) {
    const auto width =
        static_cast<int>(columns > 1 ? ceil_div(columns, ceil_div(columns, widest_)) : 1);
    if (driver_ && driver_->width() == width) return;
    try {
      return runtime_.team().collectively([&] { build_driver(width); });
    } catch (const Error& error) {
      driver_.reset();
      if (error.code() != ErrorCode::out_of_memory || width == 1) throw;
      widest_ = width / 2;
    }
  }
}

template <class T>
Outcome Attempt<T>::solve(Block<const Wide<T>> b, Block<T> x, Limits limits, const Monitor& monitor,
                          Saver<T>* saver) {
  const Stopwatch clock;
  if (set_up_.evidence.obstacle)
    limits.spent_iterations = limits.max_iterations;  // The guess is still checked: it may do.
  fit_driver(b.columns);
  Outcome outcome = driver_->solve(b, x, limits, monitor, saver);
  if (outcome.method_failed && !outcome.was_too_slow && set_up_.multigrid() != nullptr &&
      set_up_.multigrid()->can_widen()) {
    driver_.reset();  // Its recording uses the old cycle.
    set_up_.multigrid()->widen();
    fit_driver(b.columns);
    const Count earlier = outcome.iterations;
    limits.spent_iterations += earlier;
    limits.spent_seconds += clock.seconds();
    outcome = driver_->solve(b, x, limits, monitor, saver);
    outcome.iterations += earlier;
  }
  const bool is_stuck = outcome.status == Status::stagnated || outcome.status == Status::breakdown;
  if (is_stuck && !set_up_.evidence.obstacle && outcome.residual > kSuspect) {
    constexpr Count kIlutIterations = 100;
    if (method_.name == "direct")
      set_up_.evidence.refinement = refine_an_error(system_, *driver_, 1);
    if (options_.get("precond") == "ilut")
      set_up_.evidence.refinement = refine_an_error(system_, *driver_, kIlutIterations);
  }
  diagnose(system_, options_, set_up_.evidence, b, limits, outcome);
  return outcome;
}

template <class T>
Outcome Attempt<T>::solve_afresh(Block<const Wide<T>> b, Block<T> x, const Limits& limits,
                                 const Monitor& monitor) {
  VectorSpace& space = system_.space;
  Columns<T> fresh(space.device(), space.size(), x.columns);
  Buffer<Wide<T>> residual = space.vector<Wide<T>>();
  fresh.zero();
  space.communicator().agree();
  Outcome outcome = solve(b, fresh, limits, monitor);
  outcome.residual = 0;
  for (Count j = 0; j < x.columns; ++j) {
    const auto misfit = [&](const T* candidate) {
      system_.product.residual(b[j], candidate, residual.data());
      return space.norm(residual.data());
    };
    const double before = misfit(x[j]);
    const double now = misfit(fresh[j]);
    if (now <= before) space.each(Copy<T>{fresh[j], x[j]});
    if (const double least = std::min(before, now); least > 0)
      outcome.residual = std::max(outcome.residual, least / space.norm(b[j]));
  }
  return outcome;
}

template <class T>
void Attempt<T>::reject_if_bloated(Block<const Wide<T>> b, Block<T> x, const Limits& limits,
                                   Outcome& outcome) {
  const bool has_singular_factors =
      set_up_.multigrid() == nullptr && set_up_.evidence.nullity + set_up_.evidence.unmatched > 0;
  if (!has_singular_factors || !is_bloated<T>(system_, b, x, limits)) return;
  for (Count j = 0; j < x.columns; ++j) system_.space.each(Fill<T>{T{}, x[j]});
  outcome = {Status::singular, outcome.iterations, 1,
             "the matrix is singular, and x grew so large that rounding would hide its residual",
             true};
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
