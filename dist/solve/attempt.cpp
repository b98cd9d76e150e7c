#include "dist/solve/attempt.hpp"

#include "core/options/table.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "dist/dense/dense_factors.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/matrix/subdomains.hpp"
#include "dist/solve/choices.hpp"
#include "dist/solve/preprocessing.hpp"
#include "dist/solve/profile.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

template <class T>
double share_of_entries(Count entries, const DistMatrix<T>& matrix) {
  return static_cast<double>(entries) / static_cast<double>(std::max<Count>(matrix.entries, 1));
}

}  // namespace

template <class T>
Attempt<T>::Attempt(System<T>& system, Options plan, std::unique_ptr<Inspection<T>> inspection)
    : system_(system),
      runtime_(system.matrix.runtime),
      options_(std::move(plan)),
      method_(method_named<T>(options_.get("method"))),
      widest_(system.has_callbacks() ? 1 : kWidestBlock) {
  resolve_choices(*inspection, options_);
  const std::string precond = options_.get("precond");
  const bool is_brief = precond == "amg" || precond == "ilut" || is_factorisation(method_.name);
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
  const std::string preprocess = options_.get("preprocess");
  const auto invert = [&] {
    return is_factorisation(method_.name) ? factorise(*inspection) : precondition(*inspection);
  };
  evidence_ = {};
  if (multigrid_ == nullptr || preprocess != "none") {
    multigrid_ = nullptr;
    preconditioner_.reset();
  }
  if (method_.needs == Needs::nothing) {
    least_squares_.reset();
    least_squares_ =
        std::make_unique<LeastSquaresRoom<T>>(system_.matrix, options_.get("precond") == "jacobi");
  } else if (preprocess == "none") {
    if (auto inverse = invert()) preconditioner_ = std::move(inverse);
  } else {
    auto outer = std::make_unique<Preprocessed<T>>(
        Preprocessed<T>::prepare(system_.matrix, preprocess == "match"));
    evidence_.unmatched = outer->parts.unmatched;
    inspection = std::make_unique<Inspection<T>>(outer->parts.matrix, outer->product);
    outer->wrap(invert());
    preconditioner_ = std::move(outer);
  }
  inspection.reset();
  build_driver(1);
  if (method_.name == "dense" && !evidence_.obstacle) {
    constexpr double kHopelessRate = 0.5;
    evidence_.refinement = refine_an_error(system_, *driver_, 1);
    if (!(evidence_.refinement.rate < kHopelessRate))
      evidence_.obstacle = {Status::singular, singular_to_rounding<T>()};
  }
}

/// Null for the identity, after a zero pivot, and where the one at hand has been refreshed.
template <class T>
std::unique_ptr<Preconditioner<T>> Attempt<T>::precondition(Inspection<T>& inspection) {
  const DistMatrix<T>& matrix = inspection.matrix;
  const auto multigrid = [&]() -> std::unique_ptr<Preconditioner<T>> {
    if (multigrid_ != nullptr) {
      multigrid_->refresh(inspection.may_be_definite());
      return nullptr;
    }
    const std::optional<DistVectors<T>>& modes = system_.near_nullspace;
    auto made =
        make_multigrid(matrix, inspection.may_be_definite(), modes ? &*modes : nullptr, options_);
    multigrid_ = made.get();
    return made;
  };
  const auto& named = *std::ranges::find(kPreconditioners<T>, options_.get("precond"),
                                         &NamedPreconditioner<T>::name);
  BuiltPreconditioner<T> built =
      named.make({system_.space, inspection.product, matrix.split, matrix.first_row(),
                  inspection.diagonal.entries, inspection.diagonal.sign, options_,
                  runtime_.host().available_bytes(), [&] { return inspection.may_be_definite(); },
                  [&](int overlap) { return subdomain_of(matrix, overlap); }, multigrid});
  Team& team = runtime_.team();
  const Count none = matrix.rows.total();
  if (const Count row = team.min(built.zero_pivot.value_or(none)); row < none) {
    const Count number = system_.given_row(row) + 1;
    evidence_.obstacle = {
        Status::zero_pivot,
        fmt::format("{} {}", named.name, fmt::format(fmt::runtime(named.at_zero_pivot), number))};
    return nullptr;
  }
  drop_tolerance_ = team.max(built.drop_tolerance);
  described_.shift = team.max(built.shift);
  described_.fill = share_of_entries(team.sum(built.factor_entries), matrix);
  return std::move(built.inverse);
}

template <class T>
std::unique_ptr<Preconditioner<T>> Attempt<T>::factorise(Inspection<T>& inspection) {
  const DistMatrix<T>& matrix = inspection.matrix;
  WholeFactors<T> factors;
  if (method_.name == "dense") {
    factors = factor_densely(matrix, inspection.diagonal.sign > 0 && inspection.may_be_definite());
  } else if constexpr (kMumpsBuilt) {
    factors = factor_sparsely(matrix);
  }
  described_.factorisation = factors.factorisation;
  described_.factorised_by = runtime_.team().broadcast(factors.place);
  described_.fill = share_of_entries(factors.entries, matrix);
  evidence_.nullity = factors.nullity;
  if (factors.zero_pivot) {
    evidence_.obstacle = {Status::singular,
                          fmt::format("the matrix is singular: LU has no pivot for column {}",
                                      system_.given_row(*factors.zero_pivot) + 1)};
  }
  return std::move(factors.inverse);
}

template <class T>
Preconditioner<T>* Attempt<T>::inverse() const {
  if (system_.callers_preconditioner) return system_.callers_preconditioner.get();
  return evidence_.obstacle ? nullptr : preconditioner_.get();
}

template <class T>
void Attempt<T>::build_driver(int width) {
  const DistMatrix<T>& matrix = system_.matrix;
  if (multigrid_ != nullptr) evidence_.nullity = multigrid_->nullity();
  // Multigrid needs few iterations where b is consistent, and no number will do where it is not.
  constexpr Count kPatienceIfSingular = 100;
  const DriverSettings settings{matrix.rows.total(),
                                whole_option(options_, "restart"),
                                number_option(options_, "batch"),
                                evidence_.nullity > 0
                                    ? kPatienceIfSingular
                                    : patience_for(matrix.rows.total(), method_.needs_hermitian()),
                                matrix.first_row(),
                                width};
  driver_.reset();
  driver_ =
      std::make_unique<Driver<T>>(system_.space, system_.solved(), inverse(), method_.make,
                                  settings, least_squares_ ? &least_squares_->problem() : nullptr);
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
  if (evidence_.obstacle)
    limits.spent_iterations = limits.max_iterations;  // The guess is still checked: it may do.
  fit_driver(b.columns);
  Outcome outcome = driver_->solve(b, x, limits, monitor, saver);
  if (outcome.method_failed && !outcome.was_too_slow && multigrid_ != nullptr &&
      multigrid_->can_widen()) {
    driver_.reset();  // Its recording uses the old cycle.
    multigrid_->widen();
    fit_driver(b.columns);
    const Count earlier = outcome.iterations;
    limits.spent_iterations += earlier;
    limits.spent_seconds += clock.seconds();
    outcome = driver_->solve(b, x, limits, monitor, saver);
    outcome.iterations += earlier;
  }
  const bool is_stuck = outcome.status == Status::stagnated || outcome.status == Status::breakdown;
  if (is_stuck && !evidence_.obstacle && outcome.residual > kSuspect) {
    constexpr Count kIlutIterations = 100;
    if (method_.name == "direct") evidence_.refinement = refine_an_error(system_, *driver_, 1);
    if (options_.get("precond") == "ilut")
      evidence_.refinement = refine_an_error(system_, *driver_, kIlutIterations);
  }
  diagnose(system_, options_, evidence_, b, limits, outcome);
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
      multigrid_ == nullptr && evidence_.nullity + evidence_.unmatched > 0;
  if (!has_singular_factors || !is_bloated<T>(system_, b, x, limits)) return;
  for (Count j = 0; j < x.columns; ++j) system_.space.each(Fill<T>{T{}, x[j]});
  outcome = {Status::singular, outcome.iterations, 1,
             "the matrix is singular, and x grew so large that rounding would hide its residual",
             true};
}

template <class T>
void Attempt<T>::apply_preconditioner(Block<T> x, Block<T> y) {
  if (evidence_.obstacle) fail(ErrorCode::invalid_input, "{}", evidence_.obstacle->second);
  if (least_squares_) fail(ErrorCode::invalid_argument, "lsqr has no preconditioner to apply");
  fit_driver(1);
  VectorSpace& space = system_.space;
  for (Count j = 0; j < x.columns; ++j) {
    // A preconditioner in single precision needs a norm near 1.
    const auto scale = static_cast<Real<T>>(
        std::clamp<double>(scale_to_one(space.norm(x[j])), std::numeric_limits<Real<T>>::min(),
                           1 / std::numeric_limits<Real<T>>::min()));
    space.each(Scale<T>{T(scale), x[j]});
    if (inverse() != nullptr) {
      inverse()->apply({x[j]}, {y[j]});
    } else {
      space.each(Copy<T>{x[j], y[j]});
    }
    space.each(Scale<T>{T(1 / scale), y[j]});
  }
}

template <class T>
std::vector<Report::Phase> Attempt<T>::profile(const Report& report) {
  fit_driver(1);
  return profile_of(system_, inverse(), multigrid_, report);
}

template <class T>
void Attempt<T>::describe(Report& report) const {
  report.method = method_.name;
  report.precond = system_.callers_preconditioner ? "callback" : options_.get("precond");
  report.options = options_;
  report.shift = described_.shift;
  report.fill = described_.fill;
  report.factorisation = described_.factorisation;
  report.factorised_by = described_.factorised_by;
  report.multigrid = multigrid_ != nullptr ? multigrid_->description() : Report::Multigrid();
}

template <class T>
std::string Attempt<T>::details() const {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (options_.get("preprocess") == "equilibrate") add("equilibrated");
  if (options_.get("preprocess") == "match") add("rows matched on one rank");
  if (options_.get("precond") == "ilut") add(fmt::format("drop tolerance {:.3g}", drop_tolerance_));
  if (described_.fill > 0) add(fmt::format("fill {:.1f}", described_.fill));
  return text;
}

#define STRAKE_INSTANTIATE(T) template class Attempt<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
