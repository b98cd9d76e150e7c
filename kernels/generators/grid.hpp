#pragma once

#include <array>

#include "kernels/scalar.hpp"

namespace strake::detail {

using Cell = std::array<Count, 3>;

/// A cube of n³ cells, numbered with the first axis running fastest.
struct Grid {
  Count n;

  [[nodiscard]] STRAKE_HD Cell cell(Count number) const {
    return {number % n, number / n % n, number / (n * n)};
  }
  [[nodiscard]] STRAKE_HD Count number(const Cell& c) const { return c[0] + n * (c[1] + n * c[2]); }
  [[nodiscard]] STRAKE_HD bool contains(const Cell& c) const {
    return c[0] >= 0 && c[0] < n && c[1] >= 0 && c[1] < n && c[2] >= 0 && c[2] < n;
  }
};

/// Calls visit(cell) on each cell within `reach` of `centre` along every axis, inside the grid or
/// not, in the order of their numbers.
template <class Visit>
STRAKE_HD void around(const Cell& centre, int reach, Visit visit) {
  for (Count k = centre[2] - reach; k <= centre[2] + reach; ++k) {
    for (Count j = centre[1] - reach; j <= centre[1] + reach; ++j) {
      for (Count i = centre[0] - reach; i <= centre[0] + reach; ++i) visit(Cell{i, j, k});
    }
  }
}

}  // namespace strake::detail
