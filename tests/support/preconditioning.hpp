// Naive preconditioners, straight from their definitions. Each returns M⁻¹·b.
#pragma once

#include <optional>

#include "tests/support/reference.hpp"

namespace strake::test {

struct IncompleteRecipe {
  bool is_cholesky = false;
  int fill_level = 0;
  int overlap = 0;
  bool is_multicolour = false;
  std::optional<int> sweeps;
};

// `starts` holds each rank's first row, followed by the order of the matrix.

Column naive_incomplete(const Reference& a, const std::vector<std::int64_t>& starts,
                        const IncompleteRecipe& recipe, const Column& b);
Column naive_block_jacobi(const Reference& a, const std::vector<std::int64_t>& starts,
                          std::int64_t size, const Column& b);
/// Each row of the factor G keeps the `longest` − 1 largest entries left of the diagonal.
Column naive_fsai(const Reference& a, std::size_t longest, const Column& b);

}  // namespace strake::test
