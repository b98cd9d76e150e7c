#include "dist/solve/partitioning.hpp"

#include "core/formats/blocks.hpp"
#include "core/krylov/methods.hpp"
#include "dist/options/table.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "core/triangular/sparse_triangle.hpp"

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
      matrix.runtime.comm().max(local.entries * kSizes + (grid ? grid->shape.rows : 0)) % kSizes;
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
  return matrix.runtime.comm().any(
      count * kFewestRowsPerLevel <= local.rows &&
      (is_cholesky || count > kFreeLevels + local.entries / kEntriesPerLevel));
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

/// Of a system of PDEs that is numbered node by node, and else 1.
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
int node_size_of(System<T>& system, const Options& options) {
  if (options.get("block_size") != "auto") return whole_option(options, "block_size");
  return static_cast<int>(unknowns_at_a_node(system.given()));
}

/// Where ranks have rows enough to be worth it, and receive over half as many elements.
template <class T>
bool has_large_halo(const DistMatrix<T>& matrix) {
  constexpr Count kFewestRowsPerRank = 4096;
  const Count rows = matrix.rows.total();
  return rows >= kFewestRowsPerRank * matrix.rows.ranks() && 2 * total_halo(matrix) > rows;
}

}  // namespace

template <class T>
std::unique_ptr<Repartition<T>> choose_partition(System<T>& system, const Options& options) {
  const DistMatrix<T>& given = system.matrix;
  const std::string asked = options.get("partition");
  if (given.rows.ranks() == 1 || given.rows.total() != given.columns.total()) return nullptr;
  const bool is_wanted =
      asked == "graph" || (asked == "auto" && !is_factorisation(options.get("method")) &&
                           Repartition<T>::is_possible(given) && has_large_halo(given));
  if (!is_wanted) return nullptr;
  auto copy = Repartition<T>::make(given, node_size_of(system, options));
  // Some graphs have no good cut, and the copy would only cost memory.
  if (asked == "auto" && 4 * total_halo(copy->matrix) > 3 * total_halo(given)) return nullptr;
  return copy;
}

template <class T>
void resolve_choices(Inspection<T>& inspection, Options& plan) {
  const auto is_open = [&](const char* name) { return plan.get(name) == "auto"; };
  const std::string precond = plan.get("precond");
  if (preconditioner_named<T>(precond).has(kFactors)) resolve_factors(inspection, plan);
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

#define STRAKE_INSTANTIATE(T)                                                            \
  template std::unique_ptr<Repartition<T>> choose_partition(System<T>&, const Options&); \
  template void resolve_choices(Inspection<T>&, Options&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
