// Maxwell's equations on edge elements.
#include <algorithm>
#include <numeric>

#include "tests/support/grid_assembly.hpp"

namespace strake::test {
namespace {

/// An edge is {axis, i, j, k}, from its lower vertex.
std::vector<Place> edges_in_cube(Count n, int axes) {
  std::vector<Place> edges;
  for (Count v = 0; v < (n + 1) * (n + 1) * (axes == 3 ? n + 1 : 1); ++v) {
    for (Count axis = 0; axis < axes; ++axis) {
      const Place edge{axis, v % (n + 1), v / (n + 1) % (n + 1), v / (n + 1) / (n + 1)};
      if (edge[1 + axis] < n) edges.push_back(edge);
    }
  }
  return edges;
}

bool is_in_boundary(const Place& edge, const EdgeMesh& mesh) {
  for (Count axis = 0; axis < mesh.axes; ++axis) {
    if (axis != edge[0] && edge[1 + axis] % mesh.n == 0) return true;
  }
  return false;
}

/// The shape function of an edge of the unit cell, and its curl.
std::array<Position, 2> edge_shape(const Place& edge, int axes, const Position& point) {
  double value = 1;
  Position slope{1, 1, 1};
  for (int d = 0; d < 3; ++d) {
    const bool varies = d < axes && d != edge[0];
    const double rise = varies ? as_real(2 * edge[1 + d] - 1) : 0;
    const double factor = varies ? as_real(1 - edge[1 + d]) + rise * point[d] : 1;
    value *= factor;
    for (int e = 0; e < 3; ++e) slope[e] *= e == d ? rise : factor;
  }
  std::array<Position, 2> shape{};
  shape[0][edge[0]] = value;
  shape[1][(edge[0] + 1) % 3] = slope[(edge[0] + 2) % 3];
  shape[1][(edge[0] + 2) % 3] = -slope[(edge[0] + 1) % 3];
  return shape;
}

/// The mass and curl-curl terms of two edges of the unit cell, by Simpson's rule with the weights
/// 1, 4 and 1, which is exact but for a factor of 6 along each axis.
std::array<double, 2> edge_integrals(const Place& one, const Place& other, int axes) {
  std::array<double, 2> sums{};
  for (int node = 0; node < (axes == 3 ? 27 : 9); ++node) {
    const std::array steps{node % 3, node / 3 % 3, node / 9};
    const Position point{steps[0] / 2.0, steps[1] / 2.0, steps[2] / 2.0};
    const double weight = std::pow(4, std::ranges::count(steps, 1));
    const auto u = edge_shape(one, axes, point);
    const auto v = edge_shape(other, axes, point);
    for (const int term : {0, 1})
      sums[term] +=
          weight * std::inner_product(u[term].begin(), u[term].end(), v[term].begin(), 0.0);
  }
  return sums;
}

/// Assembles on `edges`, each of which points up its axis.
Reference edge_matrix(const EdgeMesh& mesh, const std::vector<Place>& edges) {
  Assembly assembly;
  for (const Place& edge : edges) assembly.declare(edge, 0);
  const Count n = mesh.n;
  const std::vector<Place> local = edges_in_cube(1, mesh.axes);
  for (std::size_t pair = 0; pair < local.size() * local.size(); ++pair) {
    const Place& one = local[pair / local.size()];
    const Place& other = local[pair % local.size()];
    const auto [mass, curl] = edge_integrals(one, other, mesh.axes);
    for (Count c = 0; c < n * n * (mesh.axes == 3 ? n : 1); ++c) {
      const std::array cell{c % n, c / n % n, c / n / n};
      const auto in_cell = [&](const Place& edge) {
        return Place{edge[0], edge[1] + cell[0], edge[2] + cell[1], edge[3] + cell[2]};
      };
      const auto centre = [&](int d) { return (as_real(cell[d]) + 0.5) / as_real(n); };
      if (is_in_boundary(in_cell(one), mesh) || is_in_boundary(in_cell(other), mesh)) continue;
      const Exact conductivity = mesh.conductivity({centre(0), centre(1), centre(2)});
      assembly.add(in_cell(one), in_cell(other),
                   Exact(curl) + conductivity * Exact(mass / as_real(n * n)));
    }
  }
  for (const Place& edge : edges) {
    if (is_in_boundary(edge, mesh)) assembly.fix(edge, false);
  }
  return assembly.system().a;
}

void flip_edge(CoupledSystem& system, Count edge) {
  for (Reference* matrix : {&system.a, &system.curl_curl}) {
    for (auto& [other, value] : matrix->rows[edge]) {
      value = -value;
      matrix->at(other, edge) *= -1;
    }
  }
  for (auto& [vertex, value] : system.gradient.rows[edge]) value = -value;
}

}  // namespace

CoupledSystem edge_elements(const EdgeMesh& mesh) {
  std::vector<Place> edges = edges_in_cube(mesh.n, mesh.axes);
  if (!mesh.keeps_boundary)
    std::erase_if(edges, [&](const Place& edge) { return is_in_boundary(edge, mesh); });
  CoupledSystem system(edge_matrix(mesh, edges));
  EdgeMesh insulator = mesh;
  insulator.conductivity = [](const Position&) { return Exact{}; };
  system.curl_curl = edge_matrix(insulator, edges);

  const Count side = mesh.n + 1;
  const std::array<Count, 4> strides{1, side, side * side, side * side * side};
  system.coordinates.resize(mesh.axes);
  for (int axis = 0; axis < mesh.axes; ++axis) {
    for (Count v = 0; v < strides[mesh.axes]; ++v)
      system.coordinates[axis].push_back(as_real(v / strides[axis] % side) / as_real(mesh.n));
  }
  system.gradient = Reference(system.a.size(), strides[mesh.axes]);
  Random random(7, false);
  for (Count row = 0; row < system.a.size(); ++row) {
    const Place& edge = edges[row];
    const Count start = edge[1] + side * (edge[2] + side * edge[3]);
    system.gradient.rows[row] = {{start, -1}, {start + strides[edge[0]], 1}};
    if (mesh.flips_edges && random.below(2) == 0) flip_edge(system, row);
  }
  return system;
}

}  // namespace strake::test
