// Rows of the finite-difference model problems. Each function calls emit(column, value) by
// ascending column. The constants are part of the problems' definitions in docs/files.md.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/generators/grid.hpp"
#include "kernels/random.hpp"

namespace strake::detail {

/// A five- or seven-point stencil with Dirichlet boundaries. weight(cell, neighbour, axis, side)
/// gives each face a weight w. The entry for the neighbour across it is −w, and the diagonal is the
/// sum of all w.
template <int Axes, class Weight, class Emit>
STRAKE_HD void face_stencil_row(Grid grid, Count row, Weight weight, Emit emit) {
  const Cell cell = grid.cell(row);
  std::array<Count, std::size_t{2} * Axes> columns{};
  std::array<double, std::size_t{2} * Axes> weights{};
  double diagonal = 0;
  for (int face = 0; face < 2 * Axes; ++face) {
    const int side = face < Axes ? -1 : 1;
    const int axis = face < Axes ? Axes - 1 - face : face - Axes;
    Cell neighbour = cell;
    neighbour[axis] += side;
    columns[face] = grid.contains(neighbour) ? grid.number(neighbour) : -1;
    weights[face] = weight(cell, neighbour, axis, side);
    diagonal += weights[face];
  }
  for (int face = 0; face < 2 * Axes; ++face) {
    if (face == Axes) emit(row, diagonal);
    if (columns[face] >= 0) emit(columns[face], -weights[face]);
  }
}

/// Weight 1, except along the third axis.
struct AxisWeight {
  double along_k;

  STRAKE_HD double operator()(const Cell& /*cell*/, const Cell& /*neighbour*/, int axis,
                              int /*side*/) const {
    return axis == 2 ? along_k : 1;
  }
};

/// Diffusion with a conductivity that jumps over four decades between blocks of 8³ cells. A face
/// takes the harmonic mean of its two cells.
struct HeterogeneousWeight {
  Grid grid;

  [[nodiscard]] STRAKE_HD double conductivity(const Cell& c) const {
    const Count block = Grid{ceil_div(grid.n, 8)}.number({c[0] / 8, c[1] / 8, c[2] / 8});
    return std::pow(10.0, 4 * uniform(2 * block + 1) - 2) * (0.5 + uniform(2 * grid.number(c)));
  }
  STRAKE_HD double operator()(const Cell& cell, const Cell& neighbour, int /*axis*/,
                              int /*side*/) const {
    const double own = conductivity(cell);
    if (!grid.contains(neighbour)) return own;
    const double other = conductivity(neighbour);
    // Ordered, so that both rows round alike and the matrix is exactly symmetric.
    const double low = std::min(own, other);
    const double high = std::max(own, other);
    return 2 * low * high / (low + high);
  }
};

/// Diffusion plus first-order upwind convection, in a vortex that rises along the third axis.
struct UpwindWeight {
  Grid grid;

  STRAKE_HD double operator()(const Cell& cell, const Cell& /*neighbour*/, int axis,
                              int side) const {
    const auto points = static_cast<double>(grid.n + 1);
    const double x = 2 * static_cast<double>(cell[0] + 1) / points - 1;
    const double y = 2 * static_cast<double>(cell[1] + 1) / points - 1;
    const std::array<double, 3> velocity{2 * y * (1 - x * x), -2 * x * (1 - y * y), 0.5};
    return 1 + 2 * std::max(0.0, -side * velocity[axis]);
  }
};

template <class Emit>
STRAKE_HD void poisson27_row(Grid grid, Count row, Emit emit) {
  around(grid.cell(row), 1, [&](const Cell& other) {
    if (grid.contains(other)) emit(grid.number(other), grid.number(other) == row ? 26.0 : -1.0);
  });
}

}  // namespace strake::detail
