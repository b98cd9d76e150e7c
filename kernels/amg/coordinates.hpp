// Kernels that recover a solid's coordinates from its stiffness matrix K. The method is in
// dist/amg/rotations.hpp.
#pragma once

#include <array>

#include "kernels/coupled/rigid_body.hpp"
#include "kernels/sparse/node_rows.hpp"

namespace strake::detail {

/// A vector with `Axes` components at each node, stored component by component.
template <int Axes>
struct NodeVectors {
  const double* own;
  Index own_nodes;
  const double* ghosts;
  Count ghost_stride;

  [[nodiscard]] STRAKE_HD std::array<double, Axes> at(Index node) const {
    const bool is_own = node < own_nodes;
    const double* first = is_own ? own + node : ghosts + (node - own_nodes);
    const Count stride = is_own ? own_nodes : ghost_stride;
    std::array<double, Axes> vector{};
    for (int axis = 0; axis < Axes; ++axis) vector[axis] = read_only(first + axis * stride);
    return vector;
  }
};

/// What a node's rows say of it.
struct NodeTraits {
  bool is_connected;  ///< False for a node whose unknowns are all fixed.
  bool is_held;       ///< Its rows resist a translation, as they do beside a support.
  bool mixes_axes;    ///< A displacement along one axis gives a force along another.
};

/// Writes the Laplacian L, whose entries are the traces of K's blocks. Its diagonal makes each row
/// sum to zero, which removes the supports. A node's weight is the size of that diagonal entry.
template <int Axes>
struct TakeTraces {
  NodeLayout layout;
  const double* stiffness;
  double* laplacian;
  double* weights;
  NodeTraits* traits;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    std::array<double, Axes> forces{};
    double own_trace = 0;
    double other_traces = 0;
    double size = 0;
    double mixed_size = 0;
    Index diagonal = -1;
    for (Index entry = layout.offsets[node] + group.lane(); entry < layout.offsets[node + 1];
         entry += group.lanes()) {
      const bool is_own = layout.columns[entry] == node;
      double trace = 0;
      const double counted = is_own ? 0 : 1;
      for (int r = 0; r < Axes; ++r) {
        const double* row = stiffness + layout.place(node, entry, r, 0);
        for (int c = 0; c < Axes; ++c) {
          forces[r] += row[c];
          size += counted * std::abs(row[c]);
          mixed_size += c == r ? 0 : counted * std::abs(row[c]);
        }
        trace += row[r];
      }
      (is_own ? own_trace : other_traces) += trace;
      if (is_own) diagonal = entry;
      laplacian[entry] = trace;
    }
    double force = 0;
    for (const double part : forces) force += std::abs(group.sum(part));
    other_traces = group.sum(other_traces);
    size = group.sum(size);
    mixed_size = group.sum(mixed_size);
    if (diagonal < 0) return;
    constexpr double kFewDigits = 1e-4;  // Files often hold values with only a few digits.
    const bool is_connected = other_traces != 0 && (other_traces < 0) != (own_trace < 0);
    if (is_connected) laplacian[diagonal] = -other_traces;
    weights[node] = is_connected ? std::abs(other_traces) : 0;
    traits[node] = {is_connected, is_connected && force > kFewDigits * size,
                    is_connected && mixed_size > kFewDigits * size};
  }
};

struct CountNodeTraits {
  static constexpr int kSums = 3;
  const NodeTraits* traits;

  STRAKE_HD void operator()(Count node, Sums<kSums>& sums) const {
    sums[0] += traits[node].is_connected ? 1 : 0;
    sums[1] += traits[node].is_held ? 1 : 0;
    sums[2] += traits[node].mixes_axes ? 1 : 0;
  }
};

/// y = G·x, where yᵢ = Σⱼ (tr(Kᵢⱼ)·I − Kᵢⱼᵀ)·(xⱼ − xᵢ). The differences leave the supports out.
template <int Axes>
struct MultiplyRotationEnergy {
  NodeLayout layout;
  const double* stiffness;
  NodeVectors<Axes> x;
  double* y;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const std::array<double, Axes> here = x.at(node);
    std::array<double, Axes> sums{};
    for (Index entry = layout.offsets[node] + group.lane(); entry < layout.offsets[node + 1];
         entry += group.lanes()) {
      std::array<double, Axes> edge = x.at(layout.columns[entry]);
      for (int axis = 0; axis < Axes; ++axis) edge[axis] -= here[axis];
      for (int r = 0; r < Axes; ++r) {
        const double* row = stiffness + layout.place(node, entry, r, 0);
        for (int c = 0; c < Axes; ++c) {
          if (c != r) sums[c] += read_only(row + r) * edge[c] - read_only(row + c) * edge[r];
        }
      }
    }
    for (int axis = 0; axis < Axes; ++axis) {
      const double sum = group.sum(sums[axis]);
      if (group.lane() == 0) y[Count{axis} * layout.rows + node] = sum;
    }
  }
};

/// Each node's share of xᵀ·L·x, summed over the components.
template <int Axes>
struct FindLaplacianEnergy {
  CsrPattern pattern;
  const double* laplacian;
  NodeVectors<Axes> x;
  double* energies;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const std::array<double, Axes> here = x.at(node);
    double sum = 0;
    for (Index entry = pattern.offsets[node] + group.lane(); entry < pattern.offsets[node + 1];
         entry += group.lanes()) {
      const std::array<double, Axes> there = x.at(pattern.columns[entry]);
      for (int axis = 0; axis < Axes; ++axis)
        sum -= 0.5 * laplacian[entry] * (there[axis] - here[axis]) * (there[axis] - here[axis]);
    }
    sum = group.sum(sum);
    if (group.lane() == 0) energies[node] = sum;
  }
};

/// Writes a row's translations along each axis, and then its rotations in each plane of two axes.
struct ArrangeRigidBodyModes {
  Padding padding;
  int axes;
  const double* coordinates;
  double radius;
  double* modes;

  STRAKE_HD void operator()(Count row) const {
    const auto along = [&](int axis) {
      return coordinates[Count{axis} * (padding.padded_rows / axes) + row / axes] / radius;
    };
    const int count = rigid_body_mode_count(axes);
    for (int mode = 0; mode < count; ++mode) {
      modes[row * count + mode] =
          padding.is_real(row) ? rigid_body_mode(axes, mode, static_cast<int>(row % axes), along)
                               : 0;
    }
  }
};

}  // namespace strake::detail
