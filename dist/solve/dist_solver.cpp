#include "dist/solve/dist_solver.hpp"

#include <algorithm>

#include "core/options/table.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "dist/dense/dense_factors.hpp"
#include "dist/matrix/subdomains.hpp"
#include "dist/solve/choices.hpp"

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
DistSolver<T>::DistSolver(const DistMatrix<T>& matrix, const Options& options)
    : matrix_(matrix),
      runtime_(matrix.runtime),
      options_(settle_options(matrix, options)),
      product_(matrix, StorageChoice::automatic),
      space_(runtime_.device(), runtime_.communicator(), matrix.local_rows()) {
  {
    const MatrixDiagonal<T> diagonal = diagonal_of(matrix);
    resolve_choices(matrix, product_, diagonal, options_);
    options_.get("method") == kDenseMethod<T>.name ? factorise(diagonal)
                                                   : build_preconditioner(diagonal);
  }
  const NamedMethod<T>& method = method_of<T>(options_);
  DriverSettings settings{matrix.rows.total(), whole_option(options_, "restart"),
                          number_option(options_, "batch"), method.needs_hermitian};
  driver_ =
      std::make_unique<Driver<T>>(space_, product_, preconditioner_.get(), method.make, settings);
  runtime_.device().wait();
}

template <class T>
void DistSolver<T>::build_preconditioner(const MatrixDiagonal<T>& diagonal) {
  const NamedPreconditioner<T>& named = entry_named(kPreconditioners<T>, options_.get("precond"));
  BuiltPreconditioner<T> built = named.make(
      {space_, product_, matrix_.split, matrix_.first_row(), diagonal.entries, diagonal.sign,
       options_, [this](int overlap) { return subdomain_of(matrix_, overlap); }});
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
void DistSolver<T>::factorise(const MatrixDiagonal<T>& diagonal) {
  DenseFactors<T> factors =
      factor_densely(matrix_, diagonal.sign > 0 && may_be_definite(matrix_, product_, diagonal));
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
Report DistSolver<T>::solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor) {
  if (&b == &x) fail(ErrorCode::invalid_argument, "b and x must not be the same vectors");
  require_alike(runtime_, matrix_.rows, b, x, "the initial guess");
  Limits limits = limits_of(options_);
  if (obstacle_) limits.max_iterations = 0;  // The guess is still checked: it may do.
  Buffer<Wide<T>> room;
  const Outcome outcome = driver_->solve(b.as_given(room), x.block(), limits, monitor);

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
  if (outcome.status == Status::converged) return report;
  // Rounding can leave a singular matrix just regular enough to pass the set-up.
  constexpr double kSuspectRate = 0.01;
  if (obstacle_) {
    std::tie(report.status, report.message) = *obstacle_;
  } else if (outcome.status == Status::stagnated && refinement_rate_ > kSuspectRate &&
             outcome.residual > kSuspectRate) {
    report.status = Status::singular;
    report.message = singular_to_rounding<T>();
  } else {
    report.message += advice(outcome);
  }
  return report;
}

#define STRAKE_INSTANTIATE(T) template class DistSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
