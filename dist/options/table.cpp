// Every option is declared once: here, or by the one preconditioner that reads it. The flags,
// --help, the JSON file and the report all come from these declarations.
#include "dist/options/table.hpp"

#include <algorithm>
#include <strake/detail/spelling.hpp>

#include "core/krylov/methods.hpp"
#include "core/text.hpp"
#include "dist/preconditioners/registry.hpp"
#include "kernels/fail.hpp"
#include "kernels/preconditioners/block_jacobi.hpp"

namespace strake::detail {
namespace {

std::vector<std::string_view> method_names() {
  std::vector<std::string_view> names{"auto"};
  for (const auto& method : kMethods<double>) names.push_back(method.name);
  for (const auto& method : kRefinements<double>) names.push_back(method.name);
  return names;
}

std::vector<std::string_view> preconditioner_names() {
  std::vector<std::string_view> names{"auto"};
  for (const NodeKind& kind : node_kinds()) names.push_back(kind.name);
  return names;
}

std::vector<OptionSpec> solver_options() {
  using enum OptionKind;
  constexpr double kAny = std::numeric_limits<double>::max();
  constexpr double kExact = 0x1p53;  // A double holds every integer up to this.
  // clang-format off
  return {
      {"method", choice, "auto", method_names(), 0, 0, kNested,
       "An iterative method or a factorisation; auto tries ever stronger plans"},
      {"precond", choice, "auto", preconditioner_names(), 0, 0, kNested,
       "The preconditioner; auto goes by the structure of the matrix"},
      {"no_direct", flag, "false", {"false", "true"}, 0, 0, kRootOnly,
       "Keeps auto from factorising the whole matrix"},
      {"op", choice, "n", {"n", "t", "c"}, 0, 0, kPerSolve,
       "Solves with the matrix, its transpose or its conjugate transpose"},
      {"nullspace", choice, "none", {"none", "constant"}, 0, 0, kRootOnly,
       "Declares that the matrix takes a constant vector to zero; b is then projected"},
      {"rtol", real, "auto", {"auto"}, 0, kAny, kNested | kPerSolve,
       "The tolerance for |b - Ax| / |b|, with 1000 times it for the error in x; auto is 1e-8, in single precision 1e-4"},
      {"atol", real, "0", {}, 0, kAny, kPerSolve,
       "An absolute tolerance for |b - Ax|; a solve that meets it is checked no further"},
      {"max_iterations", integer, "100000", {}, 0, kExact, kNested | kPerSolve,
       "The most iterations for each right-hand side"},
      {"time_limit", seconds, "none", {"none"}, 0, kAny, kPerSolve,
       "The most time to iterate"},
      {"checkpoint_interval", seconds, "auto", {"auto"}, 0, kAny, kRootOnly,
       "The time between checkpoints; auto is a minute, or 50 times what writing one takes"},
      {"restart", integer, "auto", {"auto"}, 1, kMaxRestart, kNested,
       "The basis vectors that gmres and fgmres keep; auto is 30, or 100 in auto's last plans"},
      {"preprocess", choice, "auto", {"auto", "none", "equilibrate", "match"}, 0, 0, kNested,
       "Scales the matrix, or also puts large entries on its diagonal, before it is preconditioned"},
      {"overlap", integer, "auto", {"auto"}, 0, 100, kNested,
       "The layers of ghost rows in a subdomain; auto is 1, 0 for Hermitian factors, or what ilut needs"},
      {"ordering", choice, "auto", {"auto", "natural", "multicolour", "min-degree"}, 0, 0, kNested,
       "The order in which ilu, ic and ilut eliminate"},
      {"sweeps", integer, "none", {"none"}, 1, 100, kNested,
       "Jacobi sweeps in place of each exact triangular solve of ilu, ic and ilut"},
      {"block_size", integer, "auto", {"auto"}, 1, kLargestDiagonalBlock, kNested,
       "The unknowns at each node, and the size of block-jacobi's blocks"},
  };
  // clang-format on
}

std::vector<OptionSpec> context_options() {
  using enum OptionKind;
  // clang-format off
  return {
      {"precision", choice, "double", {"single", "double"}, 0, 0, kRootOnly,
       "The precision of the matrix and the vectors"},
      {"scalar", choice, "auto", {"auto", "real", "complex"}, 0, 0, kRootOnly,
       "Whether a PETSc file's values of eight bytes are real doubles or complex singles"},
      {"device", choice, "auto", {"auto", "cpu", "cuda"}, 0, 0, kRootOnly,
       "Where to compute; auto is cuda if every rank has a GPU"},
      {"gpu", integer, "auto", {"auto"}, 0, 1023, kRootOnly,
       "This rank's GPU among the visible ones; auto goes by its rank on the host"},
      {"transport", choice, "auto", {"auto", "nccl", "mpi"}, 0, 0, kRootOnly,
       "How halos and sums travel; auto is nccl if every rank has a GPU of its own, and it works"},
      {"mpi_buffers", choice, "auto", {"auto", "host", "device"}, 0, 0, kRootOnly,
       "Where the transport mpi takes a GPU's halos from; device needs a CUDA-aware MPI"},
      {"partition", choice, "auto", {"auto", "rows", "nnz", "graph"}, 0, 0, kRootOnly,
       "Gives ranks equal rows, equal entries or small halos; auto is rows unless that is poor"},
      {"expected_solves", integer, "20", {}, 0, 0x1p53, kRootOnly,
       "The right-hand sides that a solver will serve, for the partition auto; strake solve takes 1"},
      {"memory_limit", bytes, "none", {"none"}, 1, 0x1p53, kRootOnly,
       "The most that each rank's device may allocate, such as 500M or 8G"},
      {"peer_timeout", seconds, "600", {"none"}, 0.001, std::numeric_limits<double>::max(), kRootOnly,
       "The longest wait for another rank before it counts as lost"},
      {"profile", flag, "false", {"false", "true"}, 0, 0, kRootOnly,
       "Adds each phase's time and bandwidth to the report, after a solve of one column"},
      {"batch", integer, "auto", {"auto"}, 1, 1000, kRootOnly,
       "The iterations between two looks from the host; no result depends on it"},
  };
  // clang-format on
}

std::string canonical(std::string_view name) {
  std::string key = lower_case(name);
  std::ranges::replace(key, '-', '_');
  return key;
}

std::vector<std::string_view> part_names() {
  std::vector<std::string_view> names;
  for (const NodeKind& kind : node_kinds()) {
    for (const PartSpec& part : kind.parts) {
      if (std::ranges::count(names, part.name) == 0) names.push_back(part.name);
    }
  }
  return names;
}

[[noreturn]] void refuse_name(std::string_view given, std::string_view name, bool is_nested) {
  if (std::ranges::count(part_names(), name) > 0) {
    fail(ErrorCode::invalid_argument,
         "{} is an inner solver, not an option; set an option below it, such as {}.precond",
         excerpt(given), name);
  }
  std::vector<std::string_view> names;
  for (const OptionSpec& spec : option_table()) {
    if (!is_nested || (spec.scope & kNested) != 0) names.push_back(spec.name);
  }
  const std::string hint = suggestion(name, names);
  fail(ErrorCode::invalid_argument, "there is no option {}{}", excerpt(given),
       hint.empty() ? "; the options are " + join(names, ", ") : hint);
}

}  // namespace

const std::vector<OptionSpec>& option_table() {
  static const std::vector<OptionSpec> table = [] {
    std::vector<OptionSpec> all = solver_options();
    for (const NodeKind& kind : node_kinds())
      all.insert(all.end(), kind.options.begin(), kind.options.end());
    for (const OptionSpec& spec : context_options()) all.push_back(spec);
    return all;
  }();
  return table;
}

std::string find_path(std::string_view path) {
  std::string key = canonical(path);
  const std::vector<std::string_view> names = part_names();
  const std::vector<std::string_view> parts = split_at(key, '.');
  if (parts.size() > kMaxNesting) {
    fail(ErrorCode::invalid_argument, "solvers nest to a depth of {} at most, but {} has {}",
         kMaxNesting, excerpt(path), parts.size());
  }
  for (const std::string_view part : parts.empty() ? std::vector<std::string_view>{""} : parts) {
    if (std::ranges::count(names, part) > 0) continue;
    const std::string hint = suggestion(part, names);
    fail(ErrorCode::invalid_argument, "there is no inner solver {}{}", excerpt(part),
         hint.empty() ? "; the paths are made of " + join(names, ", ") : hint);
  }
  return key;
}

FoundOption find_option(std::string_view name) {
  std::string key = canonical(name);
  const std::size_t dot = key.rfind('.');
  const bool is_nested = dot != std::string::npos;
  if (is_nested) find_path(name.substr(0, dot));
  const std::string_view last = std::string_view(key).substr(is_nested ? dot + 1 : 0);
  const auto spec = std::ranges::find(option_table(), last, &OptionSpec::name);
  if (spec == option_table().end()) refuse_name(name, last, is_nested);
  if (is_nested && (spec->scope & kNested) == 0) {
    fail(ErrorCode::invalid_argument,
         "{} is an option of the whole solve, so it cannot be set below a path as in {}", last,
         excerpt(name));
  }
  return {std::move(key), *spec};
}

}  // namespace strake::detail
