#include "dist/solve/validation.hpp"

#include "core/krylov/methods.hpp"
#include "core/text.hpp"
#include "dist/preconditioners/option_tree.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

[[noreturn]] void refuse_pair(const Options& options, const char* other, std::string_view why) {
  fail(ErrorCode::invalid_argument, "the method {} {}, but {} was asked for", options.get("method"),
       why, options.get(other));
}

bool is_among(const Options& options, const char* name,
              std::initializer_list<std::string_view> values) {
  return std::ranges::count(values, options.get(name)) > 0;
}

/// The default leaves about half the digits of the precision.
void resolve_rtol(Options& options) {
  resolve_auto(options, "rtol", options.get("precision") == "single" ? 1e-4 : 1e-8);
}

/// A rectangular matrix poses a least-squares problem.
void validate_method(Count rows, Count columns, Options& options) {
  if (rows != columns) resolve_auto(options, "method", "lsqr");
  const std::string method = options.get("method");
  if (rows != columns && !is_least_squares(method)) {
    fail(ErrorCode::invalid_input,
         "the matrix is {} x {}, and {} needs a square one; try the method lsqr", rows, columns,
         method);
  }
  complete_tree(options);
  if (!is_least_squares(method)) return;
  if (!is_among(options, "precond", {"auto", "none", "jacobi"}))
    refuse_pair(options, "precond", "takes the preconditioner none or jacobi");
  if (!is_among(options, "preprocess", {"auto", "none"}))
    refuse_pair(options, "preprocess", "takes no preprocess");
  // Scaled columns would cost a wide matrix the solution of least norm.
  resolve_auto(options, "precond", rows > columns ? "jacobi" : "none");
}

void validate_callbacks(const Given& given, bool has_precond_matrix, Options& options) {
  const std::string method = options.get("method");
  if (is_least_squares(method) || method_has(method, kFactorises)) {
    fail(ErrorCode::invalid_argument,
         "callbacks need a square system and an iterative method for it, not {}", method);
  }
  if (options.get("partition") == "graph")
    fail(ErrorCode::invalid_argument, "a solver with callbacks cannot have the partition graph");
  if (has_precond_matrix && given.has_preconditioner) {
    fail(ErrorCode::invalid_argument,
         "a solver takes a preconditioner's callback or a matrix to build one from, not both");
  }
  for (const char* name : {"precond", "preprocess"}) {
    if (has_precond_matrix) break;
    if (!is_among(options, name, {"auto", "none"})) {
      fail(ErrorCode::invalid_argument, "a solver with callbacks cannot have the {} {}", name,
           options.get(name));
    }
    options.set(name, "none");
  }
}

template <class T>
void validate_precond_matrix(const DistMatrix<T>& matrix, const DistMatrix<T>& other,
                             const Options& options) {
  const std::string method = options.get("method");
  if (is_least_squares(method) || method_has(method, kFactorises)) {
    fail(ErrorCode::invalid_argument,
         "the method {} takes no matrix to precondition with; a square system may have the method "
         "gmres and the preconditioner direct",
         method);
  }
  if (other.rows.total() != matrix.rows.total() || other.columns.total() != matrix.rows.total()) {
    fail(ErrorCode::invalid_input,
         "the matrix to precondition with is {} x {}, but the system has {} rows",
         other.rows.total(), other.columns.total(), matrix.rows.total());
  }
  if (&other.runtime != &matrix.runtime || other.rows != matrix.rows) {
    fail(ErrorCode::invalid_argument,
         "the matrix to precondition with must be in the system's context, and have the same rows "
         "on each rank");
  }
  if (options.get("partition") == "graph") {
    fail(ErrorCode::invalid_argument,
         "a solver with a matrix to precondition with cannot have the partition graph");
  }
}

void validate_null_vectors(Count count, bool is_square, const Options& options) {
  // Each costs two sums in every round of refinement, and orthogonalising them the square of that.
  constexpr Count kMostNullVectors = 256;
  const bool has_constant = options.get("nullspace") == "constant";
  if (count < 0 && !has_constant) return;
  if (!is_square) fail(ErrorCode::invalid_argument, "null vectors need a square matrix");
  if (count >= 0 && has_constant)
    fail(ErrorCode::invalid_argument, "give null vectors or the nullspace constant, not both");
  if (count == 0 || count > kMostNullVectors) {
    fail(ErrorCode::invalid_input, "there can be 1 to {} null vectors, not {}", kMostNullVectors,
         count);
  }
}

template <class T>
void check_graph_partition(const DistMatrix<T>& matrix) {
  if (matrix.rows.total() != matrix.columns.total())
    fail(ErrorCode::invalid_argument, "the partition graph needs a square matrix");
}

}  // namespace

template <class T>
Options validate_options(const DistMatrix<T>& matrix, Options options) {
  const Options& context = matrix.runtime.options();
  for (const char* name : {"device", "transport"}) {
    if (options.get(name) != "auto" && options.get(name) != context.get(name)) {
      fail(ErrorCode::invalid_argument, "the {} {} was asked for, but the matrix's context has {}",
           name, options.get(name), context.get(name));
    }
  }
  const Options defaults;
  for (const char* name : {"gpu", "memory_limit", "peer_timeout"})
    options.set(name, defaults.get(name));
  matrix.runtime.comm().require_same(options.to_json(), "the options");
  for (const char* name : {"device", "transport", "mpi_buffers", "memory_limit", "peer_timeout"}) {
    options.set(name, context.get(name));
  }

  options.set("precision", kIsSingle<T> ? "single" : "double");
  resolve_rtol(options);
  validate_method(matrix.rows.total(), matrix.columns.total(), options);
  if (options.get("partition") == "graph") check_graph_partition(matrix);
  return options;
}

template <class T>
void validate_side_data(const DistMatrix<T>& matrix, const DistMatrix<T>* precond_matrix,
                        const Given& given, Options& options) {
  HostCommunicator& comm = matrix.runtime.comm();
  const bool has_matrix = precond_matrix != nullptr;
  const char* source = given.has_preconditioner ? "a callback"
                       : has_matrix             ? "a separate matrix"
                                                : "no callback";
  comm.require_same(fmt::format("{} and {} null vectors", source,
                                given.null_vectors < 0 ? "no" : std::to_string(given.null_vectors)),
                    "the preconditioner or the number of null vectors");
  if (given.has_near_nullspace && !is_among(options, "preprocess", {"auto", "none"})) {
    fail(ErrorCode::invalid_argument,
         "near-null vectors are those of the matrix as given, so preprocess must be none");
  }
  if (given.has_product || given.has_preconditioner) validate_callbacks(given, has_matrix, options);
  if (has_matrix) validate_precond_matrix(matrix, *precond_matrix, options);
  validate_null_vectors(given.null_vectors, matrix.rows.total() == matrix.columns.total(), options);
}

Options with_overrides(Options options, const Options& overrides) {
  for (const std::string& name : overrides.names()) {
    const OptionSpec& spec = find_option(name).spec;
    if (name != spec.name || (spec.scope & kPerSolve) == 0) {
      std::vector<std::string_view> names;
      for (const OptionSpec& other : option_table()) {
        if ((other.scope & kPerSolve) != 0) names.push_back(other.name);
      }
      fail(ErrorCode::invalid_argument,
           "{} cannot change without a new solver; a solve may set only {}", name,
           join(names, ", "));
    }
    options.set(name, overrides.get(name));
  }
  resolve_rtol(options);
  return options;
}

#define STRAKE_INSTANTIATE(T)                                                                \
  template Options validate_options(const DistMatrix<T>&, Options);                          \
  template void validate_side_data(const DistMatrix<T>&, const DistMatrix<T>*, const Given&, \
                                   Options&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
