// Rows of the unstructured model problem, a weighted graph Laplacian. Each cell holds one random
// point, and points at a distance d < 1.6 are coupled by −1 / (d² + 0.1). That radius gives about
// 17 neighbours, all within two cells, and the 0.1 bounds the coupling of close points. Cells on
// the surface add 1 to the diagonal, which makes the matrix definite. docs/files.md defines it
// exactly.
#pragma once

#include <array>

#include "kernels/generators/grid.hpp"
#include "kernels/random.hpp"

namespace strake::detail {

STRAKE_HD std::array<double, 3> cloud_point(Grid grid, const Cell& cell) {
  const Count key = 3 * grid.number(cell);
  return {static_cast<double>(cell[0]) + uniform(key),
          static_cast<double>(cell[1]) + uniform(key + 1),
          static_cast<double>(cell[2]) + uniform(key + 2)};
}

/// Calls emit(column, value) by ascending column, with `diagonal` for the point itself.
template <class Emit>
STRAKE_HD void cloud_couplings(Grid grid, Count row, double diagonal, Emit emit) {
  const Cell cell = grid.cell(row);
  const auto own = cloud_point(grid, cell);
  around(cell, 2, [&](const Cell& other) {
    if (!grid.contains(other)) return;
    const auto point = cloud_point(grid, other);
    double squared_distance = 0;
    for (int axis = 0; axis < 3; ++axis) {
      squared_distance += (point[axis] - own[axis]) * (point[axis] - own[axis]);
    }
    const Count column = grid.number(other);
    if (squared_distance < 2.56) {
      emit(column, column == row ? diagonal : -1 / (squared_distance + 0.1));
    }
  });
}

template <class Emit>
STRAKE_HD void cloud_row(Grid grid, Count row, Emit emit) {
  double diagonal = 0;
  cloud_couplings(grid, row, 0, [&](Count /*column*/, double value) { diagonal -= value; });
  bool on_surface = false;
  for (const Count coordinate : grid.cell(row)) {
    on_surface = on_surface || coordinate == 0 || coordinate == grid.n - 1;
  }
  cloud_couplings(grid, row, diagonal + (on_surface ? 1 : 0), emit);
}

}  // namespace strake::detail
