#include "tests/support/meshes.hpp"

#include <algorithm>
#include <numeric>

namespace strake::test {
namespace {

using Count = std::int64_t;
using Point = std::array<double, 3>;

double uniform(Random& random) { return static_cast<double>(random.below(1 << 20)) / (1 << 20); }

Point operator-(Point a, Point b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
double dot(Point a, Point b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Point cross(Point a, Point b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// An element's vertex. `node` is negative on a Dirichlet boundary.
struct Corner {
  Count node;
  Point place;
};

void add_triangle(Reference& a, const std::array<Corner, 3>& corners, double coefficient) {
  const auto opposite = [&](int i) {
    return corners[(i + 1) % 3].place - corners[(i + 2) % 3].place;
  };
  const double area = std::abs(cross(opposite(0), opposite(1))[2]) / 2;
  for (int pair = 0; pair < 9; ++pair) {
    const int i = pair / 3;
    const int j = pair % 3;
    if (corners[i].node >= 0 && corners[j].node >= 0)
      a.at(corners[i].node, corners[j].node) += coefficient * dot(opposite(i), opposite(j)) / area;
  }
}

void add_tetrahedron(Reference& a, const std::array<Corner, 4>& corners) {
  constexpr double kLambda = 1.5;  // Lamé's λ for a shear modulus of 1 and ν = 0.3.
  std::array<Point, 4> gradients{};
  for (int i = 0; i < 4; ++i) {
    const auto edge = [&](int k) {
      return corners[(i + k) % 4].place - corners[(i + 1) % 4].place;
    };
    const Point normal = cross(edge(2), edge(3));
    for (int d = 0; d < 3; ++d) gradients[i][d] = normal[d] / dot(normal, edge(0));
  }
  for (int pair = 0; pair < 16 * 9; ++pair) {
    const int i = pair / 36;
    const int j = pair / 9 % 4;
    const int r = pair / 3 % 3;
    const int c = pair % 3;
    if (corners[i].node < 0 || corners[j].node < 0) continue;
    a.at(3 * corners[i].node + r, 3 * corners[j].node + c) +=
        kLambda * gradients[i][r] * gradients[j][c] + gradients[i][c] * gradients[j][r] +
        (r == c ? dot(gradients[i], gradients[j]) : 0);
  }
}

/// The stiffness and mass matrices of linear elements along one axis.
std::array<Reference, 2> along_axis(Count n, const std::function<double(double)>& map) {
  std::array<Reference, 2> matrices{{{n, n}, {n, n}}};
  const auto place = [&](Count i) {
    return map(static_cast<double>(i) / static_cast<double>(n + 1));
  };
  for (Count i = 0; i < n; ++i) {
    for (const Count j : {i - 1, i + 1}) {
      const double length = std::abs(place(j + 1) - place(i + 1));
      matrices[0].at(i, i) += 1 / length;
      matrices[1].at(i, i) += length / 3;
      if (j < 0 || j == n) continue;
      matrices[0].at(i, j) = -1 / length;
      matrices[1].at(i, j) = length / 6;
    }
  }
  return matrices;
}

}  // namespace

Reference grid_laplacian(std::array<Count, 3> cells, bool is_free) {
  const Count n = cells[0] * cells[1] * cells[2];
  Reference a(n, n);
  Count stride = 1;
  for (const Count extent : cells) {
    for (Count i = 0; i < n && extent > 1; ++i) {
      for (const Count side : {-1, 1}) {
        const Count place = i / stride % extent + side;
        const bool is_inside = place >= 0 && place < extent;
        if (is_inside) a.at(i, i + side * stride) = -1;
        if (is_inside || !is_free) a.at(i, i) += 1;
      }
    }
    stride *= extent;
  }
  return a;
}

Reference diffusion_on_triangles(Random& random, Count n, double stretch, double decades) {
  std::vector<Corner> corners;
  for (Count j = -1; j <= n; ++j) {
    for (Count i = -1; i <= n; ++i) {
      const bool is_inner = std::min(i, j) >= 0 && std::max(i, j) < n;
      corners.push_back({is_inner ? i + n * j : -1,
                         {stretch * (static_cast<double>(i) + 0.49 * uniform(random)),
                          static_cast<double>(j) + 0.49 * uniform(random), 0}});
    }
  }
  Reference a(n * n, n * n);
  for (Count cell = 0; cell < (n + 1) * (n + 1); ++cell) {
    const Count first = cell + cell / (n + 1);
    std::array round{corners[first], corners[first + 1], corners[first + n + 3],
                     corners[first + n + 2]};
    std::rotate(round.begin(), round.begin() + random.below(2), round.end());
    add_triangle(a, {round[0], round[1], round[2]}, std::pow(10, decades * uniform(random)));
    add_triangle(a, {round[2], round[3], round[0]}, std::pow(10, decades * uniform(random)));
  }
  return a;
}

Reference diffusion_on_rectangles(Count n, const std::function<double(double)>& x,
                                  const std::function<double(double)>& y) {
  auto [stiff_x, mass_x] = along_axis(n, x);
  auto [stiff_y, mass_y] = along_axis(n, y);
  Reference a(n * n, n * n);
  for (Count row = 0; row < n * n; ++row) {
    for (const auto& [i, along_x] : stiff_x.rows[row % n]) {
      for (const auto& [j, along_y] : stiff_y.rows[row / n])
        a.at(row, i + n * j) = along_x * mass_y.at(row / n, j) + mass_x.at(row % n, i) * along_y;
    }
  }
  return a;
}

ElasticBody elastic_block(std::array<Count, 3> cubes, bool is_clamped) {
  const Count first = is_clamped ? 1 : 0;
  const Count length = cubes[0] + 1 - first;
  const Count rows = 3 * length * (cubes[1] + 1) * (cubes[2] + 1);
  ElasticBody body{{rows, rows}, std::vector<Column>(6, Column(rows))};
  const auto corner_at = [&](std::array<Count, 3> at) {
    const Corner corner{
        at[0] >= first ? at[0] - first + length * (at[1] + (cubes[1] + 1) * at[2]) : -1,
        {static_cast<double>(at[0]), static_cast<double>(at[1]), static_cast<double>(at[2])}};
    for (int d = 0; d < 3 && corner.node >= 0; ++d) {
      body.rigid_modes[d][3 * corner.node + d] = 1;
      body.rigid_modes[3 + d][3 * corner.node + d] = -corner.place[(d + 1) % 3];
      body.rigid_modes[3 + d][3 * corner.node + (d + 1) % 3] = corner.place[d];
    }
    return corner;
  };
  for (Count cube = 0; cube < cubes[0] * cubes[1] * cubes[2]; ++cube) {
    std::array axes{0, 1, 2};
    do {
      std::array at{cube % cubes[0], cube / cubes[0] % cubes[1], cube / cubes[0] / cubes[1]};
      std::array<Corner, 4> corners{corner_at(at)};
      for (int step = 0; step < 3; ++step) {
        ++at[axes[step]];
        corners[step + 1] = corner_at(at);
      }
      add_tetrahedron(body.stiffness, corners);
    } while (std::ranges::next_permutation(axes).found);
  }
  return body;
}

Reference side_by_side(const std::vector<Reference>& parts) {
  Reference a(0, 0);
  for (const Reference& part : parts) {
    for (const auto& row : part.rows) {
      a.rows.emplace_back();
      for (const auto& [column, value] : row) a.rows.back()[a.cols + column] = value;
    }
    a.cols += part.cols;
  }
  return a;
}

Reference shuffled(Random& random, const Reference& a) {
  std::vector<Count> places(a.size());
  std::iota(places.begin(), places.end(), 0);
  for (Count i = 1; i < a.size(); ++i) std::swap(places[i], places[random.below(i + 1)]);
  Reference moved(a.size(), a.size());
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) moved.at(places[i], places[j]) = value;
  }
  return moved;
}

Reference rescaled(const Column& left, Reference a, const Column& right) {
  for (Count i = 0; i < a.size(); ++i) {
    for (auto& [j, value] : a.rows[i]) {
      // Rounded here, so that the reference is the matrix that the solver gets.
      value = std::complex<double>(left[i] * std::conj(right[j]) * value);
    }
  }
  return a;
}

Column random_scales(Random& random, Count size, double decades) {
  Column scales(size);
  for (Exact& scale : scales) scale = std::pow(10, decades * (uniform(random) - 0.5));
  return scales;
}

}  // namespace strake::test
