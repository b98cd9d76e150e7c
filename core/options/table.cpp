// Every option, declared once. The flags, --help, the JSON file and the report come from here.
#include "core/options/table.hpp"

#include <algorithm>
#include <limits>
#include <strake/detail/spelling.hpp>

#include "core/krylov/methods.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "core/text.hpp"
#include "kernels/fail.hpp"
#include "kernels/preconditioners/block_jacobi.hpp"

namespace strake::detail {
namespace {

template <class Table>
std::vector<std::string_view> auto_or_one_of(const Table& table,
                                             std::initializer_list<std::string_view> more = {}) {
  std::vector<std::string_view> names{"auto"};
  for (const auto& entry : table) names.push_back(entry.name);
  names.insert(names.end(), more);
  return names;
}

}  // namespace

const std::vector<OptionSpec>& option_table() {
  using enum OptionKind;
  constexpr double kAny = std::numeric_limits<double>::max();
  constexpr double kExact = 0x1p53;  // The integers that a double holds.
  // clang-format off
  static const std::vector<OptionSpec> table{
      {"method", choice, "auto", auto_or_one_of(kMethods<double>, {kDenseMethod<double>.name}), 0, 0,
       "An iterative method, or a dense factorisation; auto chooses by symmetry"},
      {"precond", choice, "auto", auto_or_one_of(kPreconditioners<double>), 0, 0,
       "The preconditioner; auto is amg for elliptic problems, else jacobi unless the diagonal has a zero"},
      {"rtol", real, "auto", {"auto"}, 0, kAny,
       "Converged is |b - Ax| <= max(rtol |b|, atol); auto is 1e-8, in single precision 1e-4"},
      {"atol", real, "0", {}, 0, kAny,
       "The absolute tolerance"},
      {"max_iterations", integer, "100000", {}, 0, kExact,
       "The most iterations for each right-hand side"},
      {"time_limit", seconds, "none", {"none"}, 0, kAny,
       "The most time to iterate"},
      {"restart", integer, "30", {}, 1, 1000,
       "The basis vectors that gmres and fgmres keep"},
      {"fill_level", integer, "0", {}, 0, 100,
       "The level of fill that ilu and ic keep"},
      {"overlap", integer, "auto", {"auto"}, 0, 100,
       "The layers of other ranks' rows that ilu and ic take in; auto is 1 for ilu, unless under cg"},
      {"ordering", choice, "auto", {"auto", "natural", "multicolour"}, 0, 0,
       "The order in which ilu and ic eliminate"},
      {"sweeps", integer, "none", {"none"}, 1, 100,
       "Jacobi sweeps in place of each exact triangular solve of ilu and ic"},
      {"block_size", integer, "auto", {"auto"}, 1, kLargestDiagonalBlock,
       "The unknowns at each node, and the size of block-jacobi's blocks"},
      {"degree", integer, "3", {}, 1, 100,
       "The products with the matrix in each use of chebyshev"},
      {"amg_threshold", real, "0.25", {}, 0, 0.99,
       "The share of a row's strongest link above which amg counts a link as strong"},
      {"amg_precision", choice, "auto", {"auto", "single", "double"}, 0, 0,
       "The precision of amg's cycle; auto is single, unless convergence would suffer"},
      {"precision", choice, "double", {"single", "double"}, 0, 0,
       "The precision of the matrix and the vectors"},
      {"device", choice, "auto", {"auto", "cpu", "cuda"}, 0, 0,
       "Where to compute; auto is cuda if every rank has a GPU"},
      {"transport", choice, "auto", {"auto", "nccl", "mpi"}, 0, 0,
       "How halos and sums travel; auto is nccl if every rank has a GPU of its own"},
      {"partition", choice, "auto", {"auto", "rows", "nnz"}, 0, 0,
       "Gives ranks equal rows or equal entries; auto is rows unless that is unbalanced"},
      {"memory_limit", bytes, "none", {"none"}, 1, kExact,
       "The most that each rank's device may allocate, such as 500M or 8G"},
      {"peer_timeout", seconds, "600", {"none"}, 0.001, kAny,
       "The longest wait for another rank before it counts as lost"},
      {"batch", integer, "auto", {"auto"}, 1, 1000,
       "The iterations between two looks from the host; no result depends on it"},
  };
  // clang-format on
  return table;
}

const OptionSpec& find_option(std::string_view name) {
  std::string key = lower_case(name);
  std::replace(key.begin(), key.end(), '-', '_');
  std::vector<std::string_view> names;
  for (const OptionSpec& spec : option_table()) {
    if (spec.name == key) return spec;
    names.push_back(spec.name);
  }
  const std::string hint = suggestion(key, names);
  fail(ErrorCode::invalid_argument, "there is no option {}{}", excerpt(name),
       hint.empty() ? "; the options are " + join(names, ", ") : hint);
}

}  // namespace strake::detail
