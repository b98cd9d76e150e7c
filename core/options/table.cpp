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

template <class... Tables>
std::vector<std::string_view> auto_or_one_of(const Tables&... tables) {
  std::vector<std::string_view> names{"auto"};
  const auto add = [&](const auto& table) {
    for (const auto& entry : table) names.push_back(entry.name);
  };
  (add(tables), ...);
  return names;
}

}  // namespace

const std::vector<OptionSpec>& option_table() {
  using enum OptionKind;
  constexpr double kAny = std::numeric_limits<double>::max();
  constexpr double kExact = 0x1p53;  // The integers that a double holds.
  // clang-format off
  static const std::vector<OptionSpec> table{
      {"method", choice, "auto", auto_or_one_of(kMethods<double>, kFactorisations<double>), 0, 0,
       "An iterative method or a factorisation; auto tries ever stronger plans"},
      {"precond", choice, "auto", auto_or_one_of(kPreconditioners<double>), 0, 0,
       "The preconditioner; auto tries amg or jacobi, and then ilut"},
      {"no_direct", flag, "false", {"false", "true"}, 0, 0,
       "Keeps auto from factorising the whole matrix"},
      {"rtol", real, "auto", {"auto"}, 0, kAny,
       "The tolerance for |b - Ax| / |b|, with 1000 times it for the error in x; auto is 1e-8, in single precision 1e-4"},
      {"atol", real, "0", {}, 0, kAny,
       "An absolute tolerance for |b - Ax|; a solve that meets it is checked no further"},
      {"max_iterations", integer, "100000", {}, 0, kExact,
       "The most iterations for each right-hand side"},
      {"time_limit", seconds, "none", {"none"}, 0, kAny,
       "The most time to iterate"},
      {"checkpoint_interval", seconds, "auto", {"auto"}, 0, kAny,
       "The time between checkpoints; auto is a minute, or 50 times what writing one takes"},
      {"restart", integer, "auto", {"auto"}, 1, kLongestRestart,
       "The basis vectors that gmres and fgmres keep; auto is 30, or 100 in auto's last plans"},
      {"preprocess", choice, "auto", {"auto", "none", "equilibrate", "match"}, 0, 0,
       "Scales the matrix, or also puts large entries on its diagonal, before it is preconditioned"},
      {"drop_tolerance", real, "auto", {"auto"}, 0, 1,
       "The relative size below which ilut drops an entry; auto is 1e-4, or less in a later plan"},
      {"fill_limit", real, "10", {}, 1, 10000,
       "The most entries of ilut, as a multiple of the matrix's"},
      {"fill_level", integer, "0", {}, 0, 100,
       "The level of fill that ilu and ic keep"},
      {"overlap", integer, "auto", {"auto"}, 0, 100,
       "The layers of other ranks' rows that ilu, ic and ilut take in; auto is 1 unless they must be Hermitian"},
      {"ordering", choice, "auto", {"auto", "natural", "multicolour", "min-degree"}, 0, 0,
       "The order in which ilu, ic and ilut eliminate"},
      {"sweeps", integer, "none", {"none"}, 1, 100,
       "Jacobi sweeps in place of each exact triangular solve of ilu, ic and ilut"},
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
      {"scalar", choice, "auto", {"auto", "real", "complex"}, 0, 0,
       "Whether a PETSc file's values of eight bytes are real doubles or complex singles"},
      {"device", choice, "auto", {"auto", "cpu", "cuda"}, 0, 0,
       "Where to compute; auto is cuda if every rank has a GPU"},
      {"gpu", integer, "auto", {"auto"}, 0, 1023,
       "This rank's GPU among the visible ones; auto goes by its rank on the host"},
      {"transport", choice, "auto", {"auto", "nccl", "mpi"}, 0, 0,
       "How halos and sums travel; auto is nccl if every rank has a GPU of its own"},
      {"partition", choice, "auto", {"auto", "rows", "nnz", "graph"}, 0, 0,
       "Gives ranks equal rows, equal entries or small halos; auto is rows unless that is poor"},
      {"memory_limit", bytes, "none", {"none"}, 1, kExact,
       "The most that each rank's device may allocate, such as 500M or 8G"},
      {"peer_timeout", seconds, "600", {"none"}, 0.001, kAny,
       "The longest wait for another rank before it counts as lost"},
      {"profile", flag, "false", {"false", "true"}, 0, 0,
       "Adds each phase's time and bandwidth to the report, after a solve of one column"},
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
