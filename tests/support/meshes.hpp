// Finite-element and grid matrices, assembled naively.
#pragma once

#include <array>
#include <functional>

#include "tests/support/reference.hpp"

namespace strake::test {

/// Seven points on n³ cells. With `is_free` nothing holds the boundary, and the matrix is singular.
Reference grid_laplacian(std::array<std::int64_t, 3> cells, bool is_free = false);

/// Linear elements on n × n inner nodes, moved at random and joined by random diagonals. The square
/// is `stretch` times as wide as high, and the elements' coefficients span `decades`.
Reference diffusion_on_triangles(Random& random, std::int64_t n, double stretch, double decades);

/// Bilinear elements on n × n inner nodes. `x` and `y` map [0, 1] to each axis.
Reference diffusion_on_rectangles(std::int64_t n, const std::function<double(double)>& x,
                                  const std::function<double(double)>& y);

struct ElasticBody {
  Reference stiffness;
  std::vector<Column> rigid_modes;
};

/// Cubes of six linear tetrahedra each, with ν = 0.3, clamped at one end or free.
ElasticBody elastic_block(std::array<std::int64_t, 3> cubes, bool is_clamped);
inline ElasticBody cantilever(std::array<std::int64_t, 3> cubes) {
  return elastic_block(cubes, true);
}

/// Under a random symmetric permutation.
Reference shuffled(Random& random, const Reference& a);
/// diag(left) · A · diag(right)ᴴ
Reference rescaled(const Column& left, Reference a, const Column& right);
/// Positive, and spread evenly over so many decades.
Column random_scales(Random& random, std::int64_t size, double decades);

}  // namespace strake::test
