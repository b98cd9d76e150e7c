// Kernels that find the structure of a coupled system. dist/problem/structure.hpp describes it.
#pragma once

#include "kernels/coupled/rigid_body.hpp"
#include "kernels/random.hpp"
#include "kernels/sparse/fixed_unknowns.hpp"

namespace strake::detail {

/// A field's label is one of the bits of a mask, and each field takes a maximum in every check.
constexpr int kMostFields = 8;

/// The labels that ClassifyRows gives.
enum RowRole : Mark {
  kPrimalRow,
  kConstraintRow,
  kSimpleConstraintRow,  ///< It has a zero on the diagonal, and only one or two other entries.
  kBorderRow,
};

/// A rank's rows in both blocks of a distributed matrix.
template <class T>
struct SplitView {
  CsrView<T> local;
  CsrView<T> halo;
  const Count* halo_columns;
  Count first_column;

  /// The row's entries in the halo block are [first, second).
  [[nodiscard]] STRAKE_HD std::array<Index, 2> halo_range(Count row) const {
    const Index stored = first_at_least(halo.row_ids, 0, halo.rows, row);
    if (stored == halo.rows || halo.row_ids[stored] != row) return {0, 0};
    return {halo.offsets[stored], halo.offsets[stored + 1]};
  }
  [[nodiscard]] STRAKE_HD Index length(Count row) const {
    const std::array<Index, 2> range = halo_range(row);
    return local.offsets[row + 1] - local.offsets[row] + range[1] - range[0];
  }
  /// Calls visit(global column, value).
  template <class Visit>
  STRAKE_HD void each_entry(Count row, Visit visit) const {
    for (Index e = local.offsets[row]; e < local.offsets[row + 1]; ++e)
      visit(first_column + local.columns[e], local.values[e]);
    const std::array<Index, 2> range = halo_range(row);
    for (Index e = range[0]; e < range[1]; ++e)
      visit(halo_columns[halo.columns[e]], halo.values[e]);
  }
};

/// Gives each row its role, and counts the roles. The diagonal entry of a constraint is zero, or
/// has the sign opposite to most. With `small_share`, it is instead at most that share of its row.
template <class T>
struct ClassifyRows {
  enum Sum { kConstraints, kSimple, kBorder };
  static constexpr int kSums = 3;
  /// A longer row is not searched for stored zeros.
  static constexpr Index kLongestSimpleRow = 8;
  SplitView<T> matrix;
  const T* diagonal;
  const Wide<T>* sizes;
  int sign;
  double small_share;
  Index longest;  ///< A longer row belongs to the border.
  Mark* roles;

  [[nodiscard]] STRAKE_HD RowRole role_of(Count row) const {
    const Index length = matrix.length(row);
    if (length > longest) return kBorderRow;
    const T own = diagonal[row];
    if (!is_zero(own)) {
      const bool is_constraint = small_share > 0
                                     ? magnitude(own) <= small_share * real_part(sizes[row])
                                     : sign * static_cast<double>(real_part(own)) < 0;
      return is_constraint ? kConstraintRow : kPrimalRow;
    }
    if (length > kLongestSimpleRow) return kConstraintRow;
    int nonzeros = 0;
    matrix.each_entry(row, [&](Count /*column*/, T value) { nonzeros += is_zero(value) ? 0 : 1; });
    return nonzeros == 1 || nonzeros == 2 ? kSimpleConstraintRow : kConstraintRow;
  }

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const RowRole role = role_of(row);
    roles[row] = role;
    sums[kConstraints] += role == kConstraintRow || role == kSimpleConstraintRow ? 1 : 0;
    sums[kSimple] += role == kSimpleConstraintRow ? 1 : 0;
    sums[kBorder] += role == kBorderRow ? 1 : 0;
  }
};

template <class T>
struct IndicatePrimalRows {
  const Mark* roles;
  T* indicator;

  STRAKE_HD void operator()(Count row) const {
    indicator[row] = T(roles[row] == kPrimalRow ? 1 : 0);
  }
};

/// A stabilised pressure in a corner may have no free velocity beside it, and then its diagonal is
/// not small in its row. This finds and counts such rows, whose neighbours are all constraints.
template <class T>
struct JoinLoneRows {
  static constexpr int kSums = 1;
  const T* diagonal;
  const Wide<T>* sizes;
  const Wide<T>* primal_sizes;  ///< Those of the rows' terms in primal unknowns.
  Mark* roles;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    if (roles[row] != kPrimalRow || is_nearly_diagonal(diagonal[row], sizes[row]) ||
        !is_nearly_diagonal(diagonal[row], primal_sizes[row]))
      return;
    roles[row] = kConstraintRow;
    sums[0] += 1;
  }
};

/// Constraints are field 1, and so is a row of the border with a zero on the diagonal.
template <class T>
struct LabelConstraints {
  const Mark* roles;
  const T* diagonal;
  Mark* fields;

  STRAKE_HD void operator()(Count row) const {
    fields[row] = (roles[row] == kBorderRow ? is_zero(diagonal[row]) : roles[row] != kPrimalRow);
  }
};

/// Counts each field's free rows, and then each field's constraints.
struct CountFields {
  static constexpr int kSums = 2 * kMostFields;
  const Mark* fields;
  const Mark* roles;  ///< Null if all are primal.
  const Mark* fixed;  ///< Null for none.

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    if (fixed != nullptr && fixed[row] != 0) return;
    const bool is_constraint = roles != nullptr && roles[row] != kPrimalRow;
    STRAKE_UNROLL
    for (int field = 0; field < kMostFields; ++field) {
      sums[field] += fields[row] == field ? 1 : 0;
      sums[kMostFields + field] += fields[row] == field && is_constraint ? 1 : 0;
    }
  }
};

/// How the unknowns of a system with several components at each node are numbered.
struct ComponentLayout {
  Count nodes = 0;
  int size = 1;
  bool is_by_component = false;  ///< All nodes' first components come first.

  [[nodiscard]] STRAKE_HD int component(Count row) const {
    return static_cast<int>(is_by_component ? row / nodes : row % size);
  }
  [[nodiscard]] STRAKE_HD Count node(Count row) const {
    return is_by_component ? row % nodes : row / size;
  }
  [[nodiscard]] STRAKE_HD Count row(Count node, int component) const {
    return is_by_component ? component * nodes + node : node * size + component;
  }
};

/// Tests layouts on a sample of nodes, which is the same under every partition. Each group takes
/// one equation of one layout, and counts the rows that reach another node. For each component, it
/// counts those whose terms in it cancel, as they do where only its differences matter. It then
/// counts those of them that have a term in their own node's unknown.
template <class T>
struct SampleComponents {
  static constexpr int kMostComponents = 6;
  static constexpr int kSums = 1 + 2 * kMostComponents;
  static constexpr Count kSamples = 256;
  /// Storage terms, such as a fluid's compressibility, leave a little of the sum.
  static constexpr double kCancelled = 0.02;
  struct Trial {
    ComponentLayout layout;
    int equation;
  };
  SplitView<T> matrix;
  Index longest;  ///< A longer row is left out.
  const Trial* trials;
  Trial trial = {};

  STRAKE_HD bool prepare(int group) {
    trial = trials[group];
    return true;
  }
  STRAKE_HD void operator()(Count sample, Sums<kSums>& sums) const {
    const auto node = static_cast<Count>(splitmix64(sample) % trial.layout.nodes);
    const Count row = trial.layout.row(node, trial.equation) - matrix.first_column;
    if (row < 0 || row >= matrix.local.rows || matrix.length(row) > longest) return;
    std::array<Wide<T>, kMostComponents> totals{};
    std::array<double, kMostComponents> sizes{};
    std::uint32_t at_own_node = 0;
    bool leaves_node = false;
    matrix.each_entry(row, [&](Count column, T value) {
      if (is_zero(value)) return;
      const int component = trial.layout.component(column);
      totals[component] += widen(value);
      sizes[component] += magnitude(value);
      const bool is_own = trial.layout.node(column) == node;
      at_own_node |= is_own ? 1U << component : 0;
      leaves_node = leaves_node || !is_own;
    });
    if (!leaves_node) return;
    sums[0] += 1;
    for (int k = 0; k < kMostComponents; ++k) {
      if (!(magnitude(totals[k]) < kCancelled * sizes[k])) continue;
      sums[1 + k] += 1;
      sums[1 + kMostComponents + k] += has_lane(at_own_node, k) ? 1 : 0;
    }
  }
};

struct LabelComponents {
  ComponentLayout layout;
  Count first_row;
  Mark* fields;

  STRAKE_HD void operator()(Count row) const {
    fields[row] = static_cast<Mark>(layout.component(first_row + row));
  }
};

/// For each row of the numbering node by node, finds its row in the layout.
struct FindGivenRows {
  ComponentLayout layout;
  Count first_row;
  Count* rows;

  STRAKE_HD void operator()(Count i) const {
    const Count row = first_row + i;
    rows[i] = layout.row(row / layout.size, static_cast<int>(row % layout.size));
  }
};

struct FindNodes {
  ComponentLayout layout;
  Count first_row;
  Count* nodes;

  STRAKE_HD void operator()(Count i) const { nodes[i] = layout.node(first_row + i); }
};

/// The places are each row's node's, measured from the centre of the body.
template <class T>
struct FillRigidBodyModes {
  ComponentLayout layout;
  Count first_row;
  Count rows;  ///< The distance between the columns of both arrays.
  const double* places;
  double radius;
  T* modes;

  STRAKE_HD void operator()(Count i) const {
    const int own = layout.component(first_row + i);
    const int axes = layout.size;
    const auto along = [&](int axis) { return places[axis * rows + i] / radius; };
    for (int mode = 0; mode < rigid_body_mode_count(axes); ++mode)
      modes[mode * rows + i] = from_parts<T>(rigid_body_mode(axes, mode, own, along), 0);
  }
};

/// Counts the rows that are like those of stabilised convection and diffusion. Their sum is not
/// negative, as it is for waves, and their diagonal entry is a fair share of their size.
template <class T>
struct CountTransportRows {
  static constexpr int kSums = 1;
  const T* diagonal;
  const Wide<T>* sizes;
  const T* row_sums;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    constexpr double kLeastDiagonalShare = 0.2;
    constexpr double kFewDigits = 1e-4;
    const bool is_like = magnitude(diagonal[row]) >= kLeastDiagonalShare * real_part(sizes[row]) &&
                         real_part(widen(row_sums[row]) / widen(diagonal[row])) >= -kFewDigits;
    sums[0] += is_like ? 1 : 0;
  }
};

}  // namespace strake::detail
