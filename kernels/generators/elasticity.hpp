// Rows of linear elasticity on a cube of trilinear hexahedra, clamped on the face i = 0. Each
// element has a random Young's modulus in [0.5, 1.5). docs/files.md defines the problem exactly.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/generators/grid.hpp"
#include "kernels/random.hpp"

namespace strake::detail {

/// An element's unknown is 3·corner + direction, where corner = di + 2·dj + 4·dk.
constexpr int kElementUnknowns = 24;

/// The coupling of one direction of `node` with the three of `other`, over the elements they share.
STRAKE_HD std::array<double, 3> node_coupling(Grid elements, const double* stiffness,
                                              const Cell& node, int direction, const Cell& other) {
  std::array<double, 3> coupling{};
  // The elements are summed in ascending order, so that aᵢⱼ and aⱼᵢ round alike.
  for (int corner = 7; corner >= 0; --corner) {
    Cell element{};
    int other_corner = 0;
    bool shared = true;
    for (int axis = 0; axis < 3; ++axis) {
      element[axis] = node[axis] - ((corner >> axis) & 1);
      const Count offset = other[axis] - element[axis];
      shared = shared && (offset == 0 || offset == 1);
      other_corner += static_cast<int>(offset) * (1 << axis);
    }
    if (!shared || !elements.contains(element)) continue;
    const double modulus = 0.5 + uniform(elements.number(element));
    const int first = (3 * corner + direction) * kElementUnknowns + 3 * other_corner;
    for (int d = 0; d < 3; ++d) coupling[d] += modulus * stiffness[first + d];
  }
  return coupling;
}

/// Calls emit(column, value) by ascending column. `stiffness` is that of an element with E = 1.
template <class Emit>
STRAKE_HD void elasticity_row(Grid elements, const double* stiffness, Count row, Emit emit) {
  const Count n = elements.n;
  const Count number = row / 3;
  const Cell node{number % n + 1, number / n % (n + 1), number / (n * (n + 1))};
  around(node, 1, [&](const Cell& other) {
    if (other[0] < 1 || std::min(other[1], other[2]) < 0) return;
    if (std::max(other[0], std::max(other[1], other[2])) > n) return;
    const auto coupling =
        node_coupling(elements, stiffness, node, static_cast<int>(row % 3), other);
    const Count first_column = 3 * (other[0] - 1 + n * (other[1] + (n + 1) * other[2]));
    for (int d = 0; d < 3; ++d) emit(first_column + d, coupling[d]);
  });
}

}  // namespace strake::detail
