#include "dist/solve/choices.hpp"

#include "core/formats/blocks.hpp"
#include "core/triangular/sparse_triangle.hpp"
#include "dist/dense/dense_room.hpp"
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

/// Multigrid is for matrices like those of elliptic equations: definite, or else nearly dominant as
/// upwinding leaves them. It does not pay on a small one, or where dominance lets Jacobi do well.
template <class T>
bool multigrid_pays(Inspection<T>& inspection) {
  constexpr Count kFewestRows = 2000;
  const Count rows = inspection.matrix.rows.total();
  if (rows < kFewestRows) return false;
  if (100 * (rows - inspection.dominance().clearly_dominant) < rows) return false;
  return inspection.is_nearly_dominant() || inspection.may_be_definite();
}

template <class T>
Count unknowns_at_a_node(Inspection<T>& inspection) {
  const DistMatrix<T>& matrix = inspection.matrix;
  const Count size = natural_block_size(matrix, 1);
  if (size > 1 && matrix.rows.total() % size == 0) return size;
  if (inspection.is_nearly_dominant()) return 1;
  for (const int dimensions : {3, 2}) {
    if (matrix.rows.total() % dimensions == 0 &&
        annuls_translation(matrix, inspection.product, dimensions))
      return dimensions;
  }
  return 1;
}

}  // namespace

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
  if (options.get("method") == "dense") {
    if (options.get("precond") != "auto" && options.get("precond") != "none") {
      fail(ErrorCode::invalid_argument,
           "the method dense takes no preconditioner, but {} was asked for",
           options.get("precond"));
    }
    options.set("precond", "none");
    require_dense_room(matrix.runtime, matrix.rows.total(), sizeof(T), 0);
  }
  return options;
}

template <class T>
void resolve_choices(Inspection<T>& inspection, bool has_near_nullspace, Options& options) {
  const DistMatrix<T>& matrix = inspection.matrix;
  const auto is_open = [&](const char* name) { return options.get(name) == "auto"; };
  if (is_open("precond")) {
    options.set("precond", inspection.diagonal.zeros > 0                      ? "none"
                           : has_near_nullspace || multigrid_pays(inspection) ? "amg"
                                                                              : "jacobi");
  }
  const std::string precond = options.get("precond");
  if (precond == "ilu" || precond == "ic") {
    // Overlap costs symmetric Schwarz iterations, and makes restricted Schwarz unfit for CG.
    if (is_open("overlap"))
      options.set("overlap", precond == "ilu" && options.get("method") != "cg" ? 1 : 0);
    if (is_open("ordering"))
      options.set("ordering", colours_pay(matrix, precond == "ic") ? "multicolour" : "natural");
  }
  if (precond == "block-jacobi" && is_open("block_size"))
    options.set("block_size", static_cast<double>(natural_block_size(matrix, 4)));
  if (precond == "amg" && is_open("block_size"))
    options.set("block_size", static_cast<double>(unknowns_at_a_node(inspection)));
  if (is_open("method")) {
    // Restricted Schwarz is not Hermitian, and one rank gets the method that several would.
    const bool suits_cg = precond != "ilu" && inspection.may_be_definite();
    options.set("method", suits_cg ? "cg" : "bicgstab");
  }
}

#define STRAKE_INSTANTIATE(T)                                     \
  template Options settle_options(const DistMatrix<T>&, Options); \
  template void resolve_choices(Inspection<T>&, bool, Options&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
