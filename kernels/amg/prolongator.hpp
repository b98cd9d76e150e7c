// Kernels for the smoothed prolongator P = (I − ω·D⁻¹·A)·T; see dist/amg/smoothed_aggregation.hpp.
//
// A is filtered: a weak connection counts as if it led into the row's own aggregate. That keeps P
// sparse, and does not change how P reproduces the near-null vectors.
#pragma once

#include "kernels/amg/aggregation.hpp"

namespace strake::detail {

/// The columns of a row of P, for DistinctColumns.
struct AggregateTerms {
  StrengthGraph graph;
  const Index* aggregates;  ///< That of each own node and ghost. It is negative for none.

  /// The aggregate that an entry leads to. `own` is the aggregate of the entry's row.
  [[nodiscard]] STRAKE_HD Index target(Index own, Index entry) const {
    const Index other = read_only(graph.columns + entry);
    return read_only(graph.strengths + entry) > 0 ? read_only(aggregates + other) : own;
  }

  template <class Group, class Visit>
  STRAKE_HD void each_column(Index node, Group group, Visit visit) const {
    const Index own = aggregates[node];
    if (own < 0) return;
    if (group.lane() == 0) visit(own);
    const Index end = graph.offsets[node + 1];
    for (Index entry = graph.offsets[node] + group.lane(); entry < end; entry += group.lanes()) {
      const Index aggregate = target(own, entry);
      if (aggregate != own) visit(aggregate);
    }
  }
};

/// Gives each node its phase from that of the neighbour through which it joined its aggregate.
template <class W>
struct FollowPhases {
  const Index* columns;
  const W* values;
  const Index* parents;
  const W* phases;
  W* next;

  STRAKE_HD void operator()(Count node) const {
    const Index entry = parents[node];
    next[node] = entry < 0 ? W(1) : phase_of(-values[entry]) * phases[columns[entry]];
  }
};

/// For a scalar level, whose near-null vector is `phases`, or ones if that is null. D holds the l1
/// norm of each row after its weak connections have been added to the diagonal.
template <class W>
struct SmoothScalarProlongator {
  AggregateTerms terms;
  const W* values;
  const W* phases;
  double damping;
  CsrPattern prolongator;
  W* weights;

  [[nodiscard]] STRAKE_HD W weight(Index row, Index aggregate) const {
    const StrengthGraph& graph = terms.graph;
    W diagonal{};
    W lumped{};
    W sum{};
    double size = 0;
    const Index end = graph.offsets[row + 1];
    for (Index entry = graph.offsets[row]; entry < end; ++entry) {
      const Index column = read_only(graph.columns + entry);
      const W value = read_only(values + entry);
      if (column == row) {
        diagonal = value;
      } else if (read_only(graph.strengths + entry) == 0) {
        lumped += phases != nullptr ? W(-magnitude(value)) : value;
      } else {
        size += magnitude(value);
        if (read_only(terms.aggregates + column) == aggregate)
          sum += phases != nullptr ? value * phases[column] : value;
      }
    }
    lumped += diagonal;
    const double step = damping / std::max(size + magnitude(lumped), magnitude(diagonal));
    if (terms.aggregates[row] != aggregate) return -step * sum;
    return (W(1) - step * lumped) * (phases != nullptr ? phases[row] : W(1)) - step * sum;
  }

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    for (Index entry = prolongator.offsets[row] + group.lane();
         entry < prolongator.offsets[row + 1]; entry += group.lanes())
      weights[entry] = weight(row, prolongator.columns[entry]);
  }
};

/// For any near-null vectors, which are stored by row in `modes`. D⁻¹ is the square of `scales`.
template <class W>
struct SmoothBlockProlongator {
  AggregateTerms terms;
  NodeLayout matrix;
  const W* values;
  const W* modes;
  const double* scales;
  double damping;
  NodeLayout prolongator;
  W* weights;
  Index capacity;  ///< The number of entries that fit in the scratch memory.

  /// Some consecutive entries of a node's row, in scratch memory.
  struct Batch {
    W* images;  ///< Each entry's block times the modes of its column, stored by column.
    Index* targets;
    Index first;
    Index count;
  };

  static int entry_bytes(int size, int mode_count) {
    return static_cast<int>(sizeof(W) * size * mode_count + sizeof(Index));
  }

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    if (prolongator.length(node) == 0) return;
    const int count = prolongator.width;
    const Index end = matrix.offsets[node + 1];
    W* images = static_cast<W*>(group.scratch);
    auto* targets = reinterpret_cast<Index*>(images + capacity * matrix.width * count);
    for (Index first = matrix.offsets[node]; first < end; first += capacity) {
      const Batch batch{images, targets, first, std::min(capacity, end - first)};
      matrix.width == kElasticityBlockSize ? add<kElasticityBlockSize>(node, batch, group)
                                           : add<1>(node, batch, group);
    }
  }

  /// Adds a batch's terms to the node's row of P, for `Rows` scalar rows at a time.
  template <int Rows, class Group>
  STRAKE_HD void add(Index node, Batch batch, Group group) const {
    const int size = Rows > 1 ? Rows : matrix.width;
    const int count = prolongator.width;
    const Index own = terms.aggregates[node];
    for (Index k = group.lane(); k < batch.count; k += group.lanes()) {
      batch.targets[k] = terms.target(own, batch.first + k);
      multiply(node, batch.first + k, size, batch.images + k * size * count);
    }
    group.sync();
    for (Index k = group.lane(); k < prolongator.length(node) * count; k += group.lanes()) {
      for (int top = 0; top < size; top += Rows)
        add_column<Rows>(node, prolongator.offsets[node] + k / count, top, k % count, batch);
    }
    group.sync();
  }

  STRAKE_HD void multiply(Index node, Index entry, int size, W* image) const {
    const int count = prolongator.width;
    const Index line = matrix.length(node) * size;
    const W* block = values + matrix.place(node, entry, 0, 0);
    const W* mode = modes + Count{matrix.columns[entry]} * size * count;
    for (int c = 0; c < count; ++c) {
      for (int r = 0; r < size; ++r) {
        W sum{};
        for (int m = 0; m < size; ++m) sum += block[r * line + m] * mode[m * count + c];
        image[c * size + r] = sum;
      }
    }
  }

  /// Adds a batch's terms to column c of one block of P, in `Rows` rows from `top` on.
  template <int Rows>
  STRAKE_HD void add_column(Index node, Index block, int top, int c, Batch batch) const {
    const int size = Rows > 1 ? Rows : matrix.width;
    const int count = prolongator.width;
    const Index aggregate = prolongator.columns[block];
    std::array<W, Rows> sums{};
    for (Index k = 0; k < batch.count; ++k) {
      if (batch.targets[k] != aggregate) continue;
      for (int r = 0; r < Rows; ++r) sums[r] += batch.images[(k * count + c) * size + top + r];
    }
    const bool has_begun = batch.first > matrix.offsets[node];
    const bool is_own = aggregate == terms.aggregates[node];
    for (int r = 0; r < Rows; ++r) {
      const Count row = Count{node} * size + top + r;
      W& weight = weights[prolongator.place(node, block, top + r, c)];
      const W tentative = is_own ? read_only(modes + row * count + c) : W{};
      const double scale = read_only(scales + row);
      weight = (has_begun ? weight : tentative) - damping * scale * (scale * sums[r]);
    }
  }
};

/// The diagonal blocks of R·diag(masses)·Rᴴ, which are the aggregates' Gram matrices.
template <class W>
struct WeighRestriction {
  NodeLayout restriction;
  const W* values;
  const double* masses;
  W* grams;
  double* coarse_masses;  ///< It is written instead of `grams` if the blocks are 1 × 1.

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const int count = restriction.height;
    const int size = restriction.width;
    const Index begin = restriction.offsets[node];
    const Index line = restriction.length(node) * size;
    const W* lines = values + restriction.place(node, begin, 0, 0);
    for (int r = 0; r < count; ++r) {
      for (int c = r; c < count; ++c) {
        W sum{};
        for (Index k = group.lane(); k < line; k += group.lanes()) {
          sum += masses[restriction.scalar_column(begin, k, size)] * lines[r * line + k] *
                 conjugate(lines[c * line + k]);
        }
        sum = group.sum(sum);
        if (group.lane() != 0) continue;
        if (count == 1) {
          coarse_masses[node] = real_part(sum);
        } else {
          grams[(Count{node} * count + r) * count + c] = sum;
        }
      }
    }
  }
};

/// Overwrites each Gram matrix with its Cholesky factor U. A vector that depends on the earlier
/// ones, as the rotation of two nodes about their own axis does, gets a zero row.
template <class W>
struct FactorGrams {
  /// A smaller relative pivot is within a few hundred roundings of zero.
  static constexpr double kDependent = 1e-13;
  int count;
  W* grams;

  STRAKE_HD void operator()(Count node) const {
    W* u = grams + node * count * count;
    for (int r = 0; r < count; ++r) {
      const double whole = real_part(u[r * count + r]);
      for (int c = 0; c < count; ++c) {
        W rest = c < r ? W{} : u[r * count + c];
        for (int m = 0; m < r && c >= r; ++m)
          rest -= conjugate(u[m * count + r]) * u[m * count + c];
        u[r * count + c] = rest;
      }
      const double pivot = real_part(u[r * count + r]);
      const double scale = pivot > kDependent * whole ? 1 / std::sqrt(pivot) : 0;
      for (int c = r; c < count; ++c) u[r * count + c] = scale * u[r * count + c];
    }
  }
};

/// P ← P·U⁻¹, which makes each aggregate's columns orthonormal.
template <class W>
struct DivideByFactors {
  NodeLayout prolongator;
  const W* factors;
  W* weights;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const int count = prolongator.width;
    const Index begin = prolongator.offsets[node];
    const Index length = prolongator.length(node);
    for (Index k = group.lane(); k < length * prolongator.height; k += group.lanes()) {
      W* line = weights + prolongator.place(node, begin, 0, 0) + k * count;
      const W* u = factors + Count{prolongator.columns[begin + k % length]} * count * count;
      for (int c = 0; c < count; ++c) {
        W rest = line[c];
        for (int m = 0; m < c; ++m) rest -= line[m] * u[m * count + c];
        const double pivot = real_part(u[c * count + c]);
        line[c] = pivot > 0 ? rest / pivot : W{};
      }
    }
  }
};

}  // namespace strake::detail
