#include "dist/solve/choices.hpp"

#include "core/formats/blocks.hpp"
#include "core/krylov/methods.hpp"
#include "core/triangular/sparse_triangle.hpp"
#include "dist/dense/dense_room.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/matrix/repartition.hpp"
#include "dist/matrix/scotch.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// That of the matrix's own blocks, if it has any.
template <class T>
Count natural_block_size(const DistMatrix<T>& matrix, Count without_blocks) {
  const CsrView<T> local = matrix.split.local.view();
  const std::optional<BlockGrid> grid =
      local.entries > 0 ? find_blocks(matrix.runtime.device(), local.pattern(), matrix.first_row())
                        : std::nullopt;
  // The rank with the most entries has the best sample.
  constexpr Count kSizes = 64;
  const Count size =
      matrix.runtime.team().max(local.entries * kSizes + (grid ? grid->shape.rows : 0)) % kSizes;
  return size > 0 ? size : without_blocks;
}

/// Colours cost iterations: up to twice as many for IC, and several times as many for ILU. In
/// return they spare a GPU its waits, of about a microsecond for each level.
template <class T>
bool colours_pay(const DistMatrix<T>& matrix, bool is_cholesky) {
  Device& device = matrix.runtime.device();
  if (device.backend() == Backend::cpu) return false;
  const CsrView<T> local = matrix.split.local.view();
  Buffer<Index> levels;
  const Count count = find_levels(device, {local.pattern(), false}, levels);
  // Levels this thin mean a band, whose factors in natural order are close to exact.
  constexpr Count kFewestRowsPerLevel = 4;
  // Past these, the waits take about twice as long as the rest of an iteration.
  constexpr Count kFreeLevels = 200;
  constexpr Count kEntriesPerLevel = 50'000;
  return matrix.runtime.team().any(
      count * kFewestRowsPerLevel <= local.rows &&
      (is_cholesky || count > kFreeLevels + local.entries / kEntriesPerLevel));
}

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

template <class T>
void resolve_factors(Inspection<T>& inspection, Options& plan) {
  const auto is_open = [&](const char* name) { return plan.get(name) == "auto"; };
  const std::string precond = plan.get("precond");
  const bool needs_hermitian = method_named<T>(plan.get("method")).needs_hermitian();
  const bool is_hermitian =
      precond == "ic" || needs_hermitian ||
      (precond == "ilut" && plan.get("preprocess") != "match" && inspection.may_be_definite());
  // Overlap costs symmetric Schwarz iterations, and makes restricted Schwarz unfit for CG.
  if (is_open("overlap")) plan.set("overlap", is_hermitian ? 0 : 1);
  if (precond == "ilut") {
    if (is_open("ordering")) plan.set("ordering", "min-degree");
    if (is_open("drop_tolerance")) plan.set("drop_tolerance", 1e-4);
    if (is_open("preprocess") && !is_hermitian) plan.set("preprocess", "match");
  } else if (is_open("ordering")) {
    plan.set("ordering",
             colours_pay(inspection.matrix, precond == "ic") ? "multicolour" : "natural");
  }
}

}  // namespace

template <class T>
Count unknowns_at_a_node(Inspection<T>& inspection) {
  const DistMatrix<T>& matrix = inspection.matrix;
  const Count size = natural_block_size(matrix, 1);
  if (size > 1 && matrix.rows.total() % size == 0) return size;
  if (inspection.diagonal.zeros > 0 || inspection.is_nearly_dominant()) return 1;
  for (const int dimensions : {3, 2}) {
    if (matrix.rows.total() % dimensions == 0 &&
        annuls_translation(matrix, inspection.product, dimensions))
      return dimensions;
  }
  return 1;
}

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
  matrix.runtime.team().require_same(options.to_json(), "the options");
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

template <class T>
void resolve_choices(Inspection<T>& inspection, Options& plan) {
  const auto is_open = [&](const char* name) { return plan.get(name) == "auto"; };
  const std::string precond = plan.get("precond");
  if (precond == "ilu" || precond == "ic" || precond == "ilut") resolve_factors(inspection, plan);
  if (precond == "block-jacobi" && is_open("block_size"))
    plan.set("block_size", static_cast<double>(natural_block_size(inspection.matrix, 4)));
  if (precond == "amg" && is_open("block_size"))
    plan.set("block_size", static_cast<double>(unknowns_at_a_node(inspection)));
  // Its recurrences take the preconditioner to be linear to the last digit.
  if (precond == "amg" && is_open("amg_precision") && plan.get("method") == "pipecg")
    plan.set("amg_precision", "double");
  if (is_open("preprocess")) plan.set("preprocess", "none");
  if (is_open("restart")) plan.set("restart", 30);
}

#define STRAKE_INSTANTIATE(T)                                     \
  template Count unknowns_at_a_node(Inspection<T>&);              \
  template Options settle_options(const DistMatrix<T>&, Options); \
  template void resolve_choices(Inspection<T>&, Options&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
