// Kernels that measure a level's rows, and scale them until the constant vector is nearly null.
#pragma once

#include "kernels/amg/phases.hpp"
#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

template <class W>
struct RowMeasure {
  W diagonal;
  double size;  ///< The sum of the magnitudes.
  W sum;        ///< Of the real parts, and of the magnitudes of the imaginary parts.
};

/// On a scalar level.
template <class W>
struct MeasureRows {
  CsrPattern matrix;
  const W* values;
  RowMeasure<W>* measures;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    RowMeasure<W> total{};
    const Index end = matrix.offsets[row + 1];
    for (Index entry = matrix.offsets[row] + group.lane(); entry < end; entry += group.lanes()) {
      const W value = values[entry];
      if (matrix.columns[entry] == row) total.diagonal = value;
      total.size += magnitude(value);
      total.sum += from_parts<W>(real_part(value), std::fabs(imaginary_part(value)));
    }
    total = {group.sum(total.diagonal), group.sum(total.size), group.sum(total.sum)};
    if (group.lane() == 0) measures[row] = total;
  }
};

/// On any other level, as if each row had its diagonal alone. WeighRows finds the true sizes.
template <class W>
struct MeasureDiagonals {
  NodeLayout matrix;
  const W* values;
  RowMeasure<W>* measures;

  STRAKE_HD void operator()(Count i) const {
    const auto node = static_cast<Index>(i);
    const Index entry = matrix.find(node, node);
    for (int r = 0; r < matrix.height; ++r) {
      const W diagonal = entry < 0 ? W{} : read_only(values + matrix.place(node, entry, r, r));
      measures[node * matrix.height + r] = {diagonal, magnitude(diagonal), diagonal};
    }
  }
};

/// An entry counts as weights[column] / weights[row] times its magnitude, which makes unknowns in
/// different units comparable.
template <class W>
struct WeighRows {
  NodeLayout matrix;
  const W* values;
  const double* weights;
  RowMeasure<W>* measures;

  /// So many rows of a node, from `top` on.
  template <int Rows, class Group>
  STRAKE_HD void weigh(Index node, int top, Group group) const {
    const int width = Rows > 1 ? Rows : matrix.width;
    const Index begin = matrix.offsets[node];
    const Index line = matrix.length(node) * width;
    const W* lines = values + matrix.place(node, begin, top, 0);
    std::array<double, Rows> sizes{};
    for (Index k = group.lane(); k < line; k += group.lanes()) {
      const double weight = weights[matrix.scalar_column(begin, k, width)];
      for (int r = 0; r < Rows; ++r) sizes[r] += magnitude(lines[r * line + k]) * weight;
    }
    for (int r = 0; r < Rows; ++r) {
      const Index row = node * width + top + r;
      const double size = group.sum(sizes[r]);
      if (group.lane() == 0) measures[row].size = weights[row] > 0 ? size / weights[row] : 0;
    }
  }

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    if (matrix.width == kSolid) return weigh<kSolid>(node, 0, group);
    for (int r = 0; r < matrix.width; ++r) weigh<1>(node, r, group);
  }
};

/// What the rows have in common. Each counts at most 1, whatever its scale.
template <class W>
struct SurveyRows {
  enum Total {
    kRows,
    kNotPositive,
    kNegativeSums,
    kNotDominant,
    kNegativeCoupling,
    kCoupling,
    kImaginary
  };
  static constexpr int kSums = 7;
  /// A smaller share of a row's size is no sign of a scaling.
  static constexpr double kNoticeable = 0.01;
  const RowMeasure<W>* measures;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const RowMeasure<W> measure = measures[row];
    if (!(measure.size > 0)) return;
    const double diagonal = magnitude(measure.diagonal) / measure.size;
    const double sum = real_part(measure.sum) / measure.size;
    sums[kRows] += 1;
    sums[kNotPositive] += real_part(phase_of(measure.diagonal)) < 1 - kEpsilon<double> ? 1 : 0;
    sums[kNegativeSums] += sum < -kNoticeable ? 1 : 0;
    sums[kNotDominant] += 2 * diagonal - 1 < -kNoticeable ? 1 : 0;
    sums[kNegativeCoupling] += diagonal - sum;
    sums[kCoupling] += 1 - diagonal;
    sums[kImaginary] += imaginary_part(measure.sum) / measure.size;
  }
};

template <class W>
struct TakePhases {
  const RowMeasure<W>* measures;
  W* phases;

  STRAKE_HD void operator()(Count row) const { phases[row] = phase_of(measures[row].diagonal); }
};

/// |diagonal|^(−halves / 2), and 0 for a zero.
template <class W>
STRAKE_HD double inverse_root(W diagonal, int halves) {
  const double size = magnitude(diagonal);
  if (halves == 0) return 1;
  return size > 0 ? 1 / (halves == 1 ? std::sqrt(size) : size) : 0;
}

template <class W>
struct InverseRoots {
  const RowMeasure<W>* measures;
  int halves;
  double* roots;

  STRAKE_HD void operator()(Count row) const {
    roots[row] = inverse_root(measures[row].diagonal, halves);
  }
};

/// A sweep of l1-Jacobi on A·v = 0 that keeps v positive, and is blind to any scaling.
template <class W>
struct RelaxTowardsNull {
  static constexpr double kDamping = 0.95;
  CsrPattern matrix;
  const W* values;
  bool is_phase_scaled;
  const double* v;
  double* next;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    double sum = 0;
    double size = 0;
    for (Index entry = matrix.offsets[row] + group.lane(); entry < matrix.offsets[row + 1];
         entry += group.lanes()) {
      const Index column = matrix.columns[entry];
      const double term =
          signed_coupling(values[entry], is_phase_scaled && column != row) * v[column];
      sum += term;
      size += std::fabs(term);
    }
    sum = group.sum(sum);
    size = group.sum(size);
    if (group.lane() == 0) next[row] = v[row] * (size > 0 ? 1 - kDamping * sum / size : 1);
  }
};

/// How far a sweep has moved a vector.
struct SumChanges {
  static constexpr int kSums = 1;
  const double* before;
  const double* after;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    sums[0] += before[row] > 0 ? std::fabs(after[row] / before[row] - 1) : 0;
  }
};

template <class W>
struct FromReals {
  const double* reals;
  W* values;

  STRAKE_HD void operator()(Count i) const { values[i] = W(reals[i] > 0 ? reals[i] : 1); }
};

template <class W>
struct ReplaceZeros {
  const W* given;
  W* values;

  STRAKE_HD void operator()(Count i) const { values[i] = is_zero(given[i]) ? W(1) : given[i]; }
};

/// Null stands for ones.
template <class W>
STRAKE_HD W factor_at(const W* factors, Count i) {
  return factors != nullptr ? factors[i] : W(1);
}

/// diag(left)ᴴ · A · diag(right)
template <class W>
struct RescaleValues {
  NodeLayout matrix;
  const W* values;
  const W* left;
  const W* right;
  W* rescaled;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    matrix.each_value(node, group, [&](NodeValue at) {
      rescaled[at.place] = conjugate(factor_at(left, node * matrix.height + at.r)) *
                           values[at.place] *
                           factor_at(right, matrix.columns[at.entry] * matrix.width + at.c);
    });
  }
};

/// The adjoint's values on the matrix's own pattern, with zeros where it has none. A link to a hub
/// counts as symmetric, which spares a search of its row.
template <class W>
struct TakeAdjointValues {
  NodeLayout matrix;
  NodeLayout rows;  ///< With those of the ghosts, whose columns need not ascend.
  Index longest_row;
  JoinedValues<W> values;
  W* adjoint_values;

  [[nodiscard]] STRAKE_HD Index find(Index row, Index column) const {
    if (row < matrix.rows) return rows.find(row, column);
    for (Index entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
      if (rows.columns[entry] == column) return entry;
    }
    return -1;
  }

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    matrix.each_value(node, group, [&](NodeValue at) {
      const Index other = matrix.columns[at.entry];
      if (rows.length(other) > longest_row) {
        adjoint_values[at.place] = values[at.place];
        return;
      }
      const Index entry = find(other, node);
      adjoint_values[at.place] =
          entry < 0 ? W{} : conjugate(values[rows.place(other, entry, at.c, at.r)]);
    });
  }
};

/// Moves the mirror's diagonal until its rows sum as the matrix's do, so that restriction treats
/// constants as interpolation does even where the pattern is not symmetric.
template <class W>
struct MatchRowSums {
  CsrPattern matrix;
  const W* values;
  W* adjoint_values;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    W lack{};
    Index diagonal = -1;
    for (Index entry = matrix.offsets[row] + group.lane(); entry < matrix.offsets[row + 1];
         entry += group.lanes()) {
      lack += conjugate(values[entry]) - adjoint_values[entry];
      if (matrix.columns[entry] == row) diagonal = entry;
    }
    lack = group.sum(lack);
    if (diagonal >= 0) adjoint_values[diagonal] += lack;
  }
};

/// A row's mass is the size of all that was summed into its diagonal, on this level and the finer
/// ones. Rounding has left an error of about ε times that.
template <class W>
struct ChooseScales {
  static constexpr double kNoise = 16 * kEpsilon<double>;
  const RowMeasure<W>* measures;
  const W* left;  ///< What the level has been scaled by.
  const W* right;
  bool is_finest;
  double* masses;
  double* scales;  ///< 1 / sqrt(size), and 0 for a row that is null but for rounding.

  STRAKE_HD void operator()(Count row) const {
    const RowMeasure<W> measure = measures[row];
    const double mass = is_finest ? magnitude(measure.diagonal)
                                  : masses[row] * magnitude(factor_at(left, row)) *
                                        magnitude(factor_at(right, row));
    masses[row] = mass;
    const bool is_null = !(magnitude(measure.diagonal) > kNoise * mass);
    scales[row] = is_null ? 0 : 1 / std::sqrt(measure.size);
  }
};

/// Counts the rows where an error in the matrix, relative to the finest level's entries, grows more
/// than `limit` times in the correction.
template <class W>
struct CountSensitiveRows {
  static constexpr int kSums = 1;
  const double* scales;
  const double* masses;
  const W* inverse;  ///< Dense rows of `order` values; null where the level is smoothed.
  Count order;
  double limit;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const double response = inverse != nullptr ? magnitude(inverse[row * order + row]) : 1;
    sums[0] += masses[row] * scales[row] * scales[row] * response > limit ? 1 : 0;
  }
};

}  // namespace strake::detail
