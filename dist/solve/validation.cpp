#include "dist/solve/validation.hpp"

#include "core/krylov/methods.hpp"
#include "dist/direct/dense_room.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/matrix/repartition.hpp"
#include "dist/matrix/scotch.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

[[noreturn]] void refuse_pair(const Options& options, const char* other, std::string_view why) {
  fail(ErrorCode::invalid_argument, "the method {} {}, but {} was asked for", options.get("method"),
       why, options.get(other));
}

/// A rectangular matrix is a problem of least squares.
template <class T>
void settle_method(const DistMatrix<T>& matrix, Options& options) {
  const Count rows = matrix.rows.total();
  const Count columns = matrix.columns.total();
  if (rows != columns && options.get("method") == "auto") options.set("method", "lsqr");
  const std::string method = options.get("method");
  const auto is_among = [&](const char* name, std::initializer_list<std::string_view> values) {
    return std::ranges::count(values, options.get(name)) > 0;
  };
  if (rows != columns && method != "lsqr") {
    fail(ErrorCode::invalid_input,
         "the matrix is {} x {}, and {} needs a square one; try the method lsqr", rows, columns,
         method);
  }
  if (method == "lsqr") {
    if (!is_among("precond", {"auto", "none", "jacobi"}))
      refuse_pair(options, "precond", "takes the preconditioner none or jacobi");
    if (!is_among("preprocess", {"auto", "none"}))
      refuse_pair(options, "preprocess", "takes no preprocess");
    // Scaled columns would cost a wide matrix the solution of least norm.
    if (is_among("precond", {"auto"})) options.set("precond", rows > columns ? "jacobi" : "none");
  } else if (is_factorisation(method)) {
    if (!is_among("precond", {"auto", "none"}))
      refuse_pair(options, "precond", "takes no preconditioner");
    options.set("precond", "none");
  } else if (method != "auto" && method_named<T>(method).needs_hermitian() &&
             is_among("preprocess", {"match"})) {
    refuse_pair(options, "preprocess", "needs a Hermitian preconditioner");
  }
  if (method == "dense") require_dense_room(matrix.runtime, rows, sizeof(T), 0);
  if (method == "direct" && !kMumpsBuilt)
    fail(ErrorCode::unavailable, "the method direct needs MUMPS, which is not in this build");
}

template <class T>
void check_graph_partition(const DistMatrix<T>& matrix) {
  if (!kScotchBuilt)
    fail(ErrorCode::unavailable, "the partition graph needs PT-Scotch, which is not in this build");
  if (matrix.rows.total() != matrix.columns.total())
    fail(ErrorCode::invalid_argument, "the partition graph needs a square matrix");
  if (!Repartition<T>::is_possible(matrix))
    fail(ErrorCode::invalid_argument,
         "the partition graph takes under 2^30 rows and entries together");
}

}  // namespace

template <class T>
Options settle_options(const DistMatrix<T>& matrix, Options options) {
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
  for (const char* name : {"device", "transport", "memory_limit", "peer_timeout"}) {
    options.set(name, context.get(name));
  }

  options.set("precision", kIsSingle<T> ? "single" : "double");
  if (options.get("rtol") == "auto") options.set("rtol", kIsSingle<T> ? 1e-4 : 1e-8);
  settle_method(matrix, options);
  if (options.get("partition") == "graph") check_graph_partition(matrix);
  return options;
}

void settle_for_callbacks(Options& options) {
  const std::string method = options.get("method");
  if (method == "lsqr" || is_factorisation(method)) {
    fail(ErrorCode::invalid_argument,
         "callbacks need a square system and an iterative method for it, not {}", method);
  }
  for (const char* name : {"precond", "preprocess"}) {
    if (options.get(name) != "auto" && options.get(name) != "none") {
      fail(ErrorCode::invalid_argument, "a solver with callbacks cannot have the {} {}", name,
           options.get(name));
    }
    options.set(name, "none");
  }
  if (options.get("partition") == "graph")
    fail(ErrorCode::invalid_argument, "a solver with callbacks cannot have the partition graph");
}

#define STRAKE_INSTANTIATE(T) template Options settle_options(const DistMatrix<T>&, Options);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
