// Kernels that measure a level's rows and scale them; see dist/amg/scaling.hpp.
#pragma once

#include "kernels/amg/phases.hpp"
#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

template <class W>
struct RowMeasure {
  W diagonal;
  double size;  ///< The l1 norm.
  W sum;        ///< The sum of the entries, with the imaginary parts' signs dropped.
};

/// Measures the rows of a scalar level.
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

/// Measures only the diagonal of a level of blocks. WeighRows adds the rows' norms later.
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

/// The weighted l1 norms Σⱼ |aᵢⱼ|·weights[j] / weights[i]. The weights make unknowns with different
/// physical units comparable.
template <class W>
struct WeighRows {
  NodeLayout matrix;
  const W* values;
  const double* weights;
  RowMeasure<W>* measures;

  /// Weighs `Rows` rows of a node, from `top` on.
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
    if (matrix.width == kElasticityBlockSize) return weigh<kElasticityBlockSize>(node, 0, group);
    for (int r = 0; r < matrix.width; ++r) weigh<1>(node, r, group);
  }
};

/// Statistics of the rows, which show whether the level has been scaled. Each row is divided by its
/// l1 norm first, so that all rows count alike.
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
  /// A row sum must be below −kNoticeable to count as negative. That ignores the small errors of
  /// quadrature and of values that were written with few digits.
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

/// A sweep of l1-Jacobi on A·diag(v)·1 = 0, applied to v as a factor. The result does not depend on
/// how the rows or the columns of A are scaled.
template <class W>
struct RelaxTowardsNull {
  /// Any value below 1 keeps v positive, and a value near 1 converges fastest.
  static constexpr double kDamping = 0.95;
  /// A row whose other entries sum to a positive number would take its v to zero, and the scaled
  /// level's inverse to overflow. So its diagonal term is not lowered below this share of the row.
  static constexpr double kLeastDiagonal = 1.0 / 32;
  CsrPattern matrix;
  const W* values;
  bool is_phase_scaled;
  const double* v;
  double* next;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    double sum = 0;
    double size = 0;
    double own = 0;
    for (Index entry = matrix.offsets[row] + group.lane(); entry < matrix.offsets[row + 1];
         entry += group.lanes()) {
      const Index column = matrix.columns[entry];
      const double term =
          signed_coupling(values[entry], is_phase_scaled && column != row) * v[column];
      sum += term;
      size += std::fabs(term);
      own += column == row ? std::fabs(term) : 0;
    }
    sum = group.sum(sum);
    size = group.sum(size);
    own = group.sum(own);
    if (group.lane() != 0) return;
    const double least = kLeastDiagonal * size < own ? kLeastDiagonal * size / own : 1;
    next[row] = v[row] * (size > 0 ? std::max(1 - kDamping * sum / size, least) : 1);
  }
};

/// Sums the relative changes that a sweep has made.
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

/// The values of Aᴴ on the pattern of A, with zeros where Aᴴ has no entry. A connection to a dense
/// row is taken to be symmetric, which saves a search of that row.
template <class W>
struct TakeAdjointValues {
  NodeLayout matrix;
  NodeLayout rows;  ///< The same with the ghost rows, whose columns need not ascend.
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

/// Shifts the diagonal of the adjoint values until their row sums match those of A. R then treats
/// constants as P does, even where the pattern is not symmetric.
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

/// Chooses each row's scale, and updates its mass. The masses are |diag(A)| on the finest level,
/// and the diagonal of R·diag(masses)·Rᴴ on the next. They measure the terms that were summed into
/// a diagonal entry, so rounding has left it an error of about ε times its mass.
template <class W>
struct ChooseScales {
  /// A diagonal below this share of its mass counts as zero. The factor allows for long sums.
  static constexpr double kNoise = 16 * kEpsilon<double>;
  const RowMeasure<W>* measures;
  const W* left;  ///< The factors by which the level has been scaled.
  const W* right;
  bool is_finest;
  double* masses;
  double* scales;  ///< 1 / sqrt(size), and 0 for a row that is zero up to rounding.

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

/// Counts the rows in which the correction amplifies a relative error of the finest level's entries
/// more than `limit` times. It then counts those that are zero up to rounding.
template <class W>
struct CountSensitiveRows {
  static constexpr int kSums = 2;
  const double* scales;
  const double* masses;
  const W* inverse;  ///< Dense rows of `order` values. It is null if the level is not inverted.
  Count order;
  double limit;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    sums[1] += scales[row] == 0 ? 1 : 0;
    const double response = inverse != nullptr ? magnitude(inverse[row * order + row]) : 1;
    sums[0] += masses[row] * scales[row] * scales[row] * response > limit ? 1 : 0;
  }
};

}  // namespace strake::detail
