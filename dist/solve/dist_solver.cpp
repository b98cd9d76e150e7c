#include "dist/solve/dist_solver.hpp"

#include <algorithm>

#include "core/options/table.hpp"
#include "core/preconditioners/preconditioners.hpp"

namespace strake::detail {
namespace {

/// The options table has already checked the name.
template <class Table>
const auto& entry_named(const Table& table, const std::string& name) {
  return *std::find_if(table.begin(), table.end(),
                       [&](const auto& entry) { return entry.name == name; });
}

/// Checks the options against what is already fixed, and records that in them.
template <class T>
Options settle_options(const DistMatrix<T>& matrix, Options options) {
  if (matrix.rows.total() != matrix.columns.total()) {
    fail(ErrorCode::invalid_input, "the matrix is {} x {}; only square systems can be solved",
         matrix.rows.total(), matrix.columns.total());
  }
  const Options& context = matrix.runtime.options();
  for (const char* name : {"device", "transport"}) {
    if (options.get(name) != "auto" && options.get(name) != context.get(name)) {
      fail(ErrorCode::invalid_argument, "the {} {} was asked for, but the matrix's context has {}",
           name, options.get(name), context.get(name));
    }
  }
  const Options defaults;
  for (const char* name : {"memory_limit", "peer_timeout"}) options.set(name, defaults.get(name));
  matrix.runtime.team().require_same(options.to_json(), "the options");
  for (const char* name : {"device", "transport", "memory_limit", "peer_timeout"}) {
    options.set(name, context.get(name));
  }

  options.set("precision", kIsSingle<T> ? "single" : "double");
  if (options.get("rtol") == "auto") options.set("rtol", kIsSingle<T> ? 1e-4 : 1e-8);
  return options;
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
    resolve_methods(diagonal);
    build_preconditioner(diagonal.entries);
  }
  const NamedMethod<T>& method = entry_named(kMethods<T>, options_.get("method"));
  DriverSettings settings{matrix.rows.total(),
                          static_cast<int>(number_option(options_, "restart").value_or(1)),
                          number_option(options_, "batch"), method.needs_hermitian};
  driver_ =
      std::make_unique<Driver<T>>(space_, product_, preconditioner_.get(), method.make, settings);
  runtime_.device().wait();
}

template <class T>
void DistSolver<T>::resolve_methods(const MatrixDiagonal<T>& diagonal) {
  if (options_.get("precond") == "auto") {
    options_.set("precond", diagonal.zeros == 0 ? "jacobi" : "none");
  }
  if (options_.get("method") != "auto") return;
  const bool may_be_definite =
      diagonal.has_one_sign && is_nearly_hermitian(matrix_, product_, diagonal.entries);
  options_.set("method", may_be_definite ? "cg" : "bicgstab");
}

template <class T>
void DistSolver<T>::build_preconditioner(const Buffer<T>& diagonal) {
  BuiltPreconditioner<T> built = entry_named(kPreconditioners<T>, options_.get("precond"))
                                     .make({space_, matrix_.split, diagonal});
  const Count none = matrix_.rows.total();
  const Count row =
      runtime_.team().min(built.zero_pivot ? matrix_.first_row() + *built.zero_pivot : none);
  if (row == none) {
    preconditioner_ = std::move(built.inverse);
  } else {
    zero_pivot_ = row;
  }
}

template <class T>
void DistSolver<T>::check_shapes(const DistVectors<T>& b, const DistVectors<T>& x) const {
  if (&b == &x) fail(ErrorCode::invalid_argument, "b and x must not be the same vectors");
  if (&b.runtime != &runtime_ || &x.runtime != &runtime_ || b.rows != matrix_.rows ||
      x.rows != matrix_.rows) {
    fail(ErrorCode::invalid_argument,
         "b and x must be in the matrix's context, and dealt to the ranks as its rows are");
  }
  if (b.columns != x.columns) {
    fail(ErrorCode::invalid_input,
         "the right-hand side has {} column(s), but the initial guess has {}", b.columns,
         x.columns);
  }
  runtime_.team().require_same(std::to_string(b.columns), "the number of right-hand sides");
}

template <class T>
std::string DistSolver<T>::advice(const Outcome& outcome) {
  const NamedMethod<T>& method = entry_named(kMethods<T>, options_.get("method"));
  if (method.needs_hermitian && !exact_symmetry(matrix_).hermitian) {
    const MatrixDiagonal<T> diagonal = diagonal_of(matrix_);
    if (diagonal.zeros > 0 || !is_nearly_hermitian(matrix_, product_, diagonal.entries)) {
      return fmt::format("; the matrix is not {}, as {} needs; try the method bicgstab or gmres",
                         kIsComplex<T> ? "Hermitian" : "symmetric", method.name);
    }
  }
  return outcome.method_failed ? fmt::format("; {}", method.advice) : "";
}

template <class T>
Report DistSolver<T>::solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor) {
  check_shapes(b, x);
  Limits limits = limits_of(options_);
  if (zero_pivot_) limits.max_iterations = 0;  // The guess is still checked: it may do.
  Buffer<Wide<T>> room;
  const Outcome outcome = driver_->solve(b.as_given(room), x.block(), limits, monitor);

  Report report;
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
  if (zero_pivot_) {
    report.status = Status::zero_pivot;
    report.message = fmt::format(
        "{} cannot invert the diagonal of row {}, which is missing, zero or too small; try the "
        "preconditioner none",
        report.precond, *zero_pivot_ + 1);
  } else {
    report.message += advice(outcome);
  }
  return report;
}

#define STRAKE_INSTANTIATE(T) template class DistSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
