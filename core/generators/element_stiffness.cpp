// The element stiffness matrix of isotropic linear elasticity. For the shape functions φ and ψ of
// two corners, the directions i and j, and the Lamé parameters λ and μ, its entry is
//
//     ∫ λ·∂ᵢφ·∂ⱼψ + μ·∂ⱼφ·∂ᵢψ + μ·δᵢⱼ·∇φ·∇ψ
//
// Gauss quadrature with two points along each axis integrates it exactly on a cube.
#include "core/generators/element_stiffness.hpp"

#include <array>
#include <cmath>

#include "kernels/generators/elasticity.hpp"

namespace strake::detail {
namespace {

constexpr int kCorners = 8;

/// The gradient of a corner's trilinear shape function, at the Gauss point nearest corner `point`.
std::array<double, 3> shape_gradient(int corner, int point) {
  const double near = (1 + 1 / std::sqrt(3.0)) / 2;
  std::array<double, 3> gradient{1, 1, 1};
  for (int along = 0; along < 3; ++along) {
    const int side = (corner >> along) & 1;
    const double value = side == ((point >> along) & 1) ? near : 1 - near;
    for (int axis = 0; axis < 3; ++axis) gradient[axis] *= axis == along ? 2 * side - 1 : value;
  }
  return gradient;
}

}  // namespace

std::vector<double> hexahedron_stiffness() {
  constexpr double kPoisson = 0.3;
  constexpr double kLambda = kPoisson / ((1 + kPoisson) * (1 - 2 * kPoisson));
  constexpr double kMu = 1 / (2 * (1 + kPoisson));
  std::vector<double> stiffness(std::size_t{kElementUnknowns} * kElementUnknowns);
  for (int row = 0; row < kElementUnknowns; ++row) {
    for (int column = 0; column <= row; ++column) {
      const int i = row % 3;
      const int j = column % 3;
      double sum = 0;
      for (int point = 0; point < kCorners; ++point) {
        const auto a = shape_gradient(row / 3, point);
        const auto b = shape_gradient(column / 3, point);
        sum += kLambda * a[i] * b[j] + kMu * a[j] * b[i];
        if (i == j) sum += kMu * (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]);
      }
      stiffness[row * kElementUnknowns + column] = sum / kCorners;
      stiffness[column * kElementUnknowns + row] = sum / kCorners;
    }
  }
  return stiffness;
}

}  // namespace strake::detail
