// Finite-element and grid matrices, assembled naively.
#pragma once

#include <array>
#include <functional>

#include "tests/support/reference.hpp"

namespace strake::test {

/// The seven-point Laplacian on a grid of `cells`. The boundary is Dirichlet or, with `is_free`,
/// Neumann, which makes the matrix singular.
Reference grid_laplacian(std::array<std::int64_t, 3> cells, bool is_free = false);

/// Linear elements on n × n interior nodes, perturbed at random and joined by random diagonals. The
/// domain is `stretch` times as wide as it is high, and the elements' coefficients span `decades`
/// orders of magnitude.
Reference diffusion_on_triangles(Random& random, std::int64_t n, double stretch, double decades);

/// Bilinear elements on n × n interior nodes. `x` and `y` map [0, 1] to each axis.
Reference diffusion_on_rectangles(std::int64_t n, const std::function<double(double)>& x,
                                  const std::function<double(double)>& y);

struct ElasticBody {
  Reference stiffness;
  std::vector<Column> rigid_modes;
};

/// Linear elasticity with ν = 0.3 on cubes of six linear tetrahedra, clamped at one end or free.
ElasticBody elastic_block(std::array<std::int64_t, 3> cubes, bool is_clamped);
inline ElasticBody cantilever(std::array<std::int64_t, 3> cubes) {
  return elastic_block(cubes, true);
}

/// The block diagonal matrix of these square matrices.
Reference side_by_side(const std::vector<Reference>& parts);
/// P·A·Pᵀ for a random permutation P.
Reference shuffled(Random& random, const Reference& a);
/// diag(left) · A · diag(right)ᴴ
Reference rescaled(const Column& left, Reference a, const Column& right);
/// Random positive numbers, log-uniform over `decades` orders of magnitude.
Column random_scales(Random& random, std::int64_t size, double decades);

}  // namespace strake::test
