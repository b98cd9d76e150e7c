#include "dist/solve/dist_solver.hpp"

#include <algorithm>

#include "core/options/table.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "dist/dense/dense_factors.hpp"
#include "dist/matrix/subdomains.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// The options table has already checked the name.
template <class Table>
const auto& entry_named(const Table& table, const std::string& name) {
  return *std::find_if(table.begin(), table.end(),
                       [&](const auto& entry) { return entry.name == name; });
}

template <class T>
const NamedMethod<T>& method_of(const Options& options) {
  const std::string name = options.get("method");
  return name == kDenseMethod<T>.name ? kDenseMethod<T> : entry_named(kMethods<T>, name);
}

template <class T>
std::string singular_to_rounding() {
  return kIsSingle<T> ? "the matrix is singular to single precision; try the precision double"
                      : "the matrix is singular to double precision";
}

Limits limits_of(const Options& options) {
  return {number_option(options, "rtol").value_or(0), number_option(options, "atol").value_or(0),
          static_cast<Count>(number_option(options, "max_iterations").value_or(0)),
          number_option(options, "time_limit")};
}

}  // namespace

template <class T>
DistSolver<T>::DistSolver(const DistMatrix<T>& matrix, const Options& options,
                          const DistVectors<T>* near_nullspace)
    : matrix_(matrix),
      runtime_(matrix.runtime),
      options_(settle_options(matrix, options)),
      product_(matrix, StorageChoice::csr),
      space_(runtime_.device(), runtime_.communicator(), matrix.local_rows()) {
  check_near_nullspace(matrix, near_nullspace);
  set_up(near_nullspace);
}

template <class T>
void DistSolver<T>::refresh() {
  driver_.reset();
  obstacle_.reset();
  product_.refresh();
  set_up(nullptr);
}

template <class T>
void DistSolver<T>::set_up(const DistVectors<T>* near_nullspace) {
  {
    Inspection<T> inspection(matrix_, product_);
    if (!std::exchange(is_resolved_, true)) {
      resolve_choices(inspection, near_nullspace != nullptr, options_);
      product_.store_as(options_.get("precond") == "amg" ? StorageChoice::for_few_products
                                                         : StorageChoice::automatic);
    }
    options_.get("method") == kDenseMethod<T>.name
        ? factorise(inspection)
        : build_preconditioner(inspection, near_nullspace);
  }
  build_driver();
}

template <class T>
void DistSolver<T>::build_driver() {
  const NamedMethod<T>& method = method_of<T>(options_);
  // Multigrid needs few iterations where b is consistent, and no number will do where it is not.
  constexpr Count kPatienceIfSingular = 100;
  const bool is_singular = multigrid_ != nullptr && multigrid_->nullity() > 0;
  const DriverSettings settings{
      matrix_.rows.total(), whole_option(options_, "restart"), number_option(options_, "batch"),
      is_singular ? kPatienceIfSingular
                  : patience_for(matrix_.rows.total(), method.needs_hermitian)};
  driver_.reset();
  driver_ = std::make_unique<Driver<T>>(
      space_, product_, obstacle_ ? nullptr : preconditioner_.get(), method.make, settings);
  runtime_.device().wait();
}

template <class T>
void DistSolver<T>::build_preconditioner(Inspection<T>& inspection,
                                         const DistVectors<T>* near_nullspace) {
  const auto multigrid = [&]() -> std::unique_ptr<Preconditioner<T>> {
    if (multigrid_ != nullptr) {
      multigrid_->refresh(inspection.may_be_definite());
      return std::move(preconditioner_);
    }
    auto made = make_multigrid(matrix_, inspection.may_be_definite(), near_nullspace, options_);
    multigrid_ = made.get();
    return made;
  };
  if (multigrid_ == nullptr) preconditioner_.reset();
  const MatrixDiagonal<T>& diagonal = inspection.diagonal;
  const NamedPreconditioner<T>& named = entry_named(kPreconditioners<T>, options_.get("precond"));
  BuiltPreconditioner<T> built = named.make(
      {space_, product_, matrix_.split, matrix_.first_row(), diagonal.entries, diagonal.sign,
       options_, [this](int overlap) { return subdomain_of(matrix_, overlap); }, multigrid});
  const Count none = matrix_.rows.total();
  const Count row = runtime_.team().min(built.zero_pivot.value_or(none));
  if (row == none) {
    preconditioner_ = std::move(built.inverse);
    described_.shift = runtime_.team().max(built.shift);
  } else {
    obstacle_ = {
        Status::zero_pivot,
        fmt::format("{} {}", named.name, fmt::format(fmt::runtime(named.at_zero_pivot), row + 1))};
  }
}

template <class T>
void DistSolver<T>::factorise(Inspection<T>& inspection) {
  preconditioner_.reset();
  DenseFactors<T> factors =
      factor_densely(matrix_, inspection.diagonal.sign > 0 && inspection.may_be_definite());
  described_.factorisation = factors.factorisation;
  described_.factorised_by = runtime_.team().broadcast(factors.place);
  if (factors.zero_pivot) {
    obstacle_ = {Status::singular,
                 fmt::format("the matrix is singular: LU has no pivot for column {}",
                             *factors.zero_pivot + 1)};
    return;
  }
  preconditioner_ = std::move(factors.inverse);
  refinement_rate_ = refinement_rate(space_, product_, *preconditioner_, matrix_.first_row());
  constexpr double kHopelessRate = 0.5;
  if (!(refinement_rate_ < kHopelessRate))
    obstacle_ = {Status::singular, singular_to_rounding<T>()};
}

template <class T>
std::string DistSolver<T>::advice(const Outcome& outcome) {
  const NamedMethod<T>& method = method_of<T>(options_);
  if (method.needs_hermitian && !exact_symmetry(matrix_).hermitian) {
    const MatrixDiagonal<T> diagonal = diagonal_of(matrix_);
    if (diagonal.zeros > 0 || !is_nearly_hermitian(matrix_, product_, diagonal.entries)) {
      return fmt::format("; the matrix is not {}, as {} needs; try the method bicgstab or gmres",
                         kIsComplex<T> ? "Hermitian" : "symmetric", method.name);
    }
  }
  if (method.needs_hermitian && options_.get("precond") == "ilu" && runtime_.team().size() > 1 &&
      options_.get("overlap") != "0") {
    return fmt::format(
        "; with overlap ilu is not Hermitian, as {} needs; try the preconditioner ic", method.name);
  }
  return outcome.method_failed ? fmt::format("; {}", method.advice) : "";
}

template <class T>
Outcome DistSolver<T>::iterate(Block<const Wide<T>> b, Block<T> x, const Monitor& monitor) {
  const Stopwatch clock;
  Limits limits = limits_of(options_);
  if (obstacle_) limits.max_iterations = 0;  // The guess is still checked: it may do.
  const Outcome first = driver_->solve(b, x, limits, monitor);
  if (!first.method_failed || multigrid_ == nullptr || !multigrid_->can_widen()) return first;

  driver_.reset();  // Its recording uses the old cycle.
  multigrid_->widen();
  build_driver();
  limits.max_iterations -= first.iterations;
  if (limits.seconds) limits.seconds = std::max(*limits.seconds - clock.seconds(), 0.0);
  Outcome second = driver_->solve(b, x, limits, monitor);
  second.iterations += first.iterations;
  return second;
}

template <class T>
std::optional<std::string> DistSolver<T>::inconsistency(Block<const Wide<T>> b,
                                                        const Outcome& outcome) {
  if (outcome.status != Status::stagnated && outcome.status != Status::breakdown) return {};
  if (Inspection<T>(matrix_, product_).may_be_definite() && annuls_constants(matrix_, product_)) {
    Buffer<Wide<T>> constant = space_.vector<Wide<T>>();
    runtime_.team().agree();
    space_.each(Fill<Wide<T>>{Wide<T>(1 / std::sqrt(matrix_.rows.total())), constant.data()});
    const Limits limits = limits_of(options_);
    for (Count j = 0; j < b.columns; ++j) {
      const double norm = space_.norm(b.column(j));
      const double beyond = magnitude(space_.dot(constant.data(), b.column(j)));
      if (beyond <= std::max({limits.rtol * norm, limits.atol, 8 * kEpsilon<T> * norm})) continue;
      return fmt::format(
          "the matrix is singular, with a constant null vector, and b is inconsistent: no residual "
          "can be below {:.1e}; subtract its mean from b",
          beyond / norm);
    }
  }
  if (!outcome.method_failed || multigrid_ == nullptr || multigrid_->nullity() == 0) return {};
  return fmt::format(
      "the matrix is singular to rounding, with {} or more null vectors, and b seems inconsistent",
      multigrid_->nullity());
}

template <class T>
Report DistSolver<T>::solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor) {
  if (&b == &x) fail(ErrorCode::invalid_argument, "b and x must not be the same vectors");
  require_alike(runtime_, matrix_.rows, b, x, "the initial guess");
  if (!driver_)
    fail(ErrorCode::invalid_argument, "the solver's last set-up failed; make a new one");
  Buffer<Wide<T>> room;
  const Block<const Wide<T>> rhs = b.as_given(room);
  const Outcome outcome = iterate(rhs, x.block(), monitor);

  Report report = described_;
  report.status = outcome.status;
  report.message = outcome.message;
  report.iterations = outcome.iterations;
  report.residual = outcome.residual;
  report.rows = matrix_.rows.total();
  report.nnz = matrix_.entries;
  report.ranks = runtime_.team().size();
  report.device = options_.get("device");
  report.transport = options_.get("transport");
  report.method = options_.get("method");
  report.precond = options_.get("precond");
  report.storage = runtime_.team().broadcast(std::string(product_.storage_name()));
  report.peak_device_bytes =
      runtime_.team().max(static_cast<Count>(runtime_.device().counters().peak_bytes));
  report.options = options_;
  if (multigrid_ != nullptr) report.multigrid = multigrid_->description();
  if (outcome.status == Status::converged) return report;
  // Rounding can leave a singular matrix just regular enough to pass the set-up.
  constexpr double kSuspectRate = 0.01;
  if (obstacle_) {
    std::tie(report.status, report.message) = *obstacle_;
  } else if (outcome.status == Status::stagnated && refinement_rate_ > kSuspectRate &&
             outcome.residual > kSuspectRate) {
    report.status = Status::singular;
    report.message = singular_to_rounding<T>();
  } else if (const std::optional<std::string> reason = inconsistency(rhs, outcome)) {
    report.status = Status::singular;
    report.message = *reason;
  } else {
    report.message += advice(outcome);
  }
  return report;
}

#define STRAKE_INSTANTIATE(T) template class DistSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
