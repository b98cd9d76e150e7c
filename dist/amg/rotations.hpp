// Finds the rigid-body modes of a solid from its stiffness matrix K alone.
//
// A rotation about the axis k is the displacement Rₖ·x, where x holds the nodes' coordinates and Rₖ
// is the cross product with that axis. Rotations cost no energy, so x is a null vector of
//
//   G = Σₖ Rₖᵀ·K·Rₖ,   whose blocks are   Gᵢⱼ = tr(Kᵢⱼ)·I − Kᵢⱼᵀ.
//
// A smooth random vector has a fair share of x, and a few steps of the conjugate residual method on
// G·x = 0 remove the rest. The preconditioner is a scalar cycle for the Laplacian Lᵢⱼ = tr(Kᵢⱼ).
// The result is x times a factor that may vary slowly, which is enough for each aggregate.
#pragma once

#include <optional>

#include "dist/matrix/node_pattern.hpp"
#include "kernels/sparse/node_rows.hpp"

namespace strake::detail {

/// Collective. The matrix must be symmetric. Returns its translations and rotations, stored by row,
/// or nothing if it is not a solid's or if they would not repay their cost.
std::optional<Buffer<double>> find_rigid_body_modes(const NodePattern& pattern,
                                                    const double* stiffness, Padding padding);

}  // namespace strake::detail
