/// @file
/// What Strake finds in a matrix by itself. docs/coupled.md says how, and what it is used for.
#pragma once

#include <strake/matrix.hpp>

#include <cstdint>
#include <optional>

namespace strake {

/// Later releases may add members.
struct Structure {
  std::int64_t fixed_unknowns = 0;  ///< Those that their own row sets, as boundary values are set.
  /// Pressures and Lagrange multipliers: the unknowns whose diagonal block is zero or small.
  std::int64_t constraints = 0;
  /// Those of the constraints that set one unknown or tie two together, as voltage sources do.
  std::int64_t eliminable_constraints = 0;
  std::int64_t border_rows = 0;  ///< The few dense rows and columns around a sparse system.
  int node_size = 1;             ///< The unknowns at each node or in each cell.
  /// The unknowns are numbered component by component, and not node by node.
  bool is_by_component = false;
  bool is_scattered = false;  ///< They are numbered in neither way.
  /// The pressure among a cell's unknowns, counted from 0, in a matrix like a reservoir's Jacobian.
  std::optional<int> pressure = {};
  /// The field in which a constant is a null vector. Constraints are field 1, and the rest field 0.
  std::optional<int> constant_null_field = {};
};

/// Collective. A matrix that is not square has none of this structure.
template <class T>
Structure find_structure(const Matrix<T>& a);

}  // namespace strake
