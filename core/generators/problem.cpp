#include "core/generators/problem.hpp"

#include <array>
#include <strake/detail/spelling.hpp>
#include <utility>

#include "core/generators/element_stiffness.hpp"
#include "core/io/numbers.hpp"
#include "core/text.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"
#include "kernels/primitives.hpp"

namespace strake::detail {
namespace {

struct NamedProblem {
  std::string_view name;
  ProblemKind kind;
  Count least_row_length;
};

constexpr auto kProblems = std::to_array<NamedProblem>({
    {"laplace2d", ProblemKind::laplace2d, 4},
    {"poisson7", ProblemKind::poisson7, 6},
    {"poisson27", ProblemKind::poisson27, 26},
    {"aniso3d", ProblemKind::aniso3d, 6},
    {"hetero3d", ProblemKind::hetero3d, 6},
    {"convdiff3d", ProblemKind::convdiff3d, 6},
    {"cloud3d", ProblemKind::cloud3d, 16},
    {"elasticity3d", ProblemKind::elasticity3d, 79},
});

/// Keeps 3·N³ within 64 bits.
constexpr Count kLargestSide = 1'000'000;

Count rows_of(ProblemKind kind, Count n) {
  if (kind == ProblemKind::laplace2d) return n * n;
  return kind == ProblemKind::elasticity3d ? 3 * n * (n + 1) * (n + 1) : n * n * n;
}

}  // namespace

std::optional<ModelProblem> parse_problem(std::string_view name) {
  const std::size_t separator = std::min(name.find_first_of(": "), name.size());
  const std::string word = lower_case(name.substr(0, separator));
  for (const NamedProblem& problem : kProblems) {
    if (problem.name != word) continue;
    const auto n = parse_whole(name.substr(std::min(separator + 1, name.size())));
    if (!n || *n < 1 || *n > kLargestSide) {
      fail(ErrorCode::invalid_argument, "{} needs a size from 1 to {}, as in {}:32", excerpt(name),
           kLargestSide, problem.name);
    }
    return ModelProblem{problem.kind, *n, rows_of(problem.kind, *n), problem.least_row_length};
  }
  return {};
}

std::string problem_advice(std::string_view name) {
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos || name.find('/') != std::string_view::npos) return "";
  std::vector<std::string_view> names;
  names.reserve(kProblems.size());
  for (const NamedProblem& problem : kProblems) names.push_back(problem.name);
  return "; the generators are " + join(names, ", ") +
         suggestion(lower_case(name.substr(0, colon)), names);
}

RowGenerator::RowGenerator(Device& device, const ModelProblem& problem, Count first_row,
                           Count end_row)
    : device_(&device),
      rows_(to_index(end_row - first_row, "rows")),
      source_{problem.kind, Grid{problem.n}, first_row, nullptr} {
  to_index(rows_ * problem.least_row_length, "or more entries");
  if (problem.kind == ProblemKind::elasticity3d) {
    stiffness_ = Buffer<double>::from_host(device, hexahedron_stiffness());
    source_.stiffness = stiffness_.data();
  }
  lengths_ = Buffer<Index>(device, rows_ + 1);
  entries_ = static_cast<Count>(
      reduce_to_host(device, rows_, CountGenerated{source_, lengths_.data()})[0]);
}

template <class T>
GlobalRows<T> RowGenerator::generate() && {
  const Index entries = to_index(entries_, "entries");
  GlobalRows<T> rows{std::move(lengths_), {*device_, entries}, {*device_, entries}, {}};
  counts_to_offsets(*device_, rows.offsets);
  for_each(*device_, rows_,
           FillGenerated<T>{source_, rows.offsets.data(), rows.columns.data(), rows.values.data()});
  return rows;
}

#define STRAKE_INSTANTIATE(T) template GlobalRows<T> RowGenerator::generate()&&;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
