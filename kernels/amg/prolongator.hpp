// Kernels for the smoothed prolongator P = (I − ω·D⁻¹·A)·T; see dist/amg/smoothed_aggregation.hpp.
//
// A is filtered: a weak connection counts as if it led into the row's own aggregate. That keeps P
// sparse, and does not change how P reproduces the near-null vectors.
#pragma once

#include "kernels/amg/aggregation.hpp"
#include "kernels/sparse/product_pattern.hpp"

namespace strake::detail {

/// The columns of a row of P, as ProductTerms gives those of a product.
struct AggregateTerms {
  StrengthGraph graph;
  const Index* aggregates;  ///< That of each own node and ghost. It is negative for none.

  /// The aggregate that an entry leads to. `own` is the aggregate of the entry's row.
  [[nodiscard]] STRAKE_HD Index target(Index own, Index entry) const {
    const Index other = read_only(graph.columns + entry);
    return read_only(graph.strengths + entry) > 0 ? read_only(aggregates + other) : own;
  }

  /// The diagonal entry is weak, so it gives the row's own aggregate.
  [[nodiscard]] STRAKE_HD Run entries_of(Index node) const {
    return aggregates[node] < 0 ? Run{} : Run{graph.offsets[node], graph.offsets[node + 1]};
  }
  [[nodiscard]] STRAKE_HD Run terms_of(Index node, Index entry) const {
    const Index other =
        read_only(graph.strengths + entry) > 0 ? read_only(graph.columns + entry) : node;
    return {other, other + 1};
  }
  [[nodiscard]] STRAKE_HD Index column_of(Index term) const { return read_only(aggregates + term); }
};

/// The most entries in a row of a scalar P. On meshes, more save hardly an iteration, and three
/// cost up to a tenth more.
constexpr int kLongestScalarRow = 4;

/// The columns of a row of a scalar P in ascending order, padded with kNone.
struct alignas(sizeof(Index) * kLongestScalarRow) ChosenAggregates {
  static constexpr Index kNone = std::numeric_limits<Index>::max();
  std::array<Index, kLongestScalarRow> columns;
};

/// Inserts a key into an ascending array, whose last key drops out.
template <class Key, std::size_t N>
STRAKE_HD void insert_ascending(std::array<Key, N>& keys, Key key) {
  for (Key& held : keys) {
    const Key larger = std::max(held, key);
    held = std::min(held, key);
    key = larger;
  }
}

/// Chooses a node's own aggregate, and those others to which it is most strongly connected.
struct ChooseAggregates {
  AggregateTerms terms;
  Numbering numbering;  ///< Of the aggregates.
  ChosenAggregates* chosen;
  Index* counts;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    constexpr Index kNone = ChosenAggregates::kNone;
    const Index own = terms.aggregates[node];
    // A key holds the weakness, then a hash that breaks ties alike on any partition, then the
    // column.
    constexpr std::uint32_t kStrongest = 0xffff;
    std::array<std::uint64_t, kLongestScalarRow - 1> best;
    for (std::uint64_t& key : best) key = ~std::uint64_t{0} << 32U | kNone;
    if (own >= 0) {
      terms.graph.each_label(node, group, terms.aggregates, [&](Index other, Index strength) {
        if (other == own) return;
        constexpr std::uint32_t kGoldenRatio = 0x9e3779b1U;
        const auto pair =
            static_cast<std::uint32_t>(numbering.global(own) + numbering.global(other));
        const std::uint64_t weakness =
            kStrongest - std::min<std::uint32_t>(strength, std::uint32_t{kStrongest});
        insert_ascending(best, (weakness << 16U | pair * kGoldenRatio >> 16U) << 32U | other);
      });
    }
    if (group.lane() != 0) return;
    ChosenAggregates row{{own >= 0 ? own : kNone, kNone, kNone, kNone}};
    Index count = own >= 0 ? 1 : 0;
    for (const std::uint64_t key : best) {
      insert_ascending(row.columns, static_cast<Index>(key));
      count += static_cast<Index>(key) != kNone ? 1 : 0;
    }
    chosen[node] = row;
    counts[node] = count;
  }
};

struct ListChosenAggregates {
  const ChosenAggregates* chosen;
  const Index* offsets;
  Index* columns;

  STRAKE_HD void operator()(Count node) const {
    Index* out = columns + offsets[node];
    for (const Index column : read_only(chosen + node).columns) {
      if (column != ChosenAggregates::kNone) *out++ = column;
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
/// norm of each row after its weak connections have been added to the diagonal. Connections to an
/// aggregate that is not in the row of P are shared among those others that are, so that P still
/// reproduces the near-null vector.
template <class W>
struct SmoothScalarProlongator {
  AggregateTerms terms;
  const W* values;
  const W* phases;
  double damping;
  CsrPattern prolongator;
  W* weights;

  struct RowSums {
    std::array<W, kLongestScalarRow> towards;  ///< The strong connections to each column.
    W left_out;  ///< The other strong ones. With phases, their magnitudes are summed.
    W weak;
    W diagonal;
    double strong_size;
  };

  STRAKE_HD void add_strong(W value, Index column, Index aggregate, const ChosenAggregates& chosen,
                            RowSums& sums) const {
    sums.strong_size += magnitude(value);
    const W term = phases != nullptr ? value * phases[column] : value;
    bool is_left_out = aggregate >= 0;
    for (int k = 0; k < kLongestScalarRow; ++k) {
      sums.towards[k] += chosen.columns[k] == aggregate ? term : W{};
      is_left_out = is_left_out && chosen.columns[k] != aggregate;
    }
    if (is_left_out) sums.left_out += phases != nullptr ? W(magnitude(value)) : value;
  }

  template <class Group>
  [[nodiscard]] STRAKE_HD RowSums sum_row(Index row, const ChosenAggregates& chosen,
                                          Group group) const {
    const StrengthGraph& graph = terms.graph;
    RowSums sums{};
    const Index end = graph.offsets[row + 1];
    for (Index entry = graph.offsets[row] + group.lane(); entry < end; entry += group.lanes()) {
      const Index column = read_only(graph.columns + entry);
      const Index aggregate = read_only(terms.aggregates + column);
      const W value = read_only(values + entry);
      if (column == row) {
        sums.diagonal = value;
      } else if (read_only(graph.strengths + entry) == 0) {
        sums.weak += phases != nullptr ? W(-magnitude(value)) : value;
      } else {
        add_strong(value, column, aggregate, chosen, sums);
      }
    }
    for (W& sum : sums.towards) sum = group.sum(sum);
    return {sums.towards, group.sum(sums.left_out), group.sum(sums.weak), group.sum(sums.diagonal),
            group.sum(sums.strong_size)};
  }

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    const Index first = prolongator.offsets[row];
    const Index length = prolongator.offsets[row + 1] - first;
    if (length == 0) return;
    const Index own = terms.aggregates[row];
    ChosenAggregates chosen;
    for (int k = 0; k < kLongestScalarRow; ++k)
      chosen.columns[k] = k < length ? prolongator.columns[first + k] : ChosenAggregates::kNone;
    const RowSums sums = sum_row(row, chosen, group);
    if (group.lane() != 0) return;

    double kept = 0;
    for (int k = 0; k < kLongestScalarRow; ++k)
      kept += chosen.columns[k] != own ? magnitude(sums.towards[k]) : 0;
    const W share = kept > 0 ? sums.left_out / kept : W{};
    const W lumped = sums.weak + sums.diagonal;
    const double step =
        damping / std::max(sums.strong_size + magnitude(lumped), magnitude(sums.diagonal));
    const W tentative = (W(1) - step * lumped) * (phases != nullptr ? phases[row] : W(1));
    for (int k = 0; k < kLongestScalarRow; ++k) {
      const W sum = sums.towards[k];
      if (chosen.columns[k] == own) {
        weights[first + k] =
            tentative - step * (kept > 0 || phases != nullptr ? sum : sum + sums.left_out);
      } else if (k < length) {
        weights[first + k] = -step * (sum + share * (phases != nullptr ? sum : W(magnitude(sum))));
      }
    }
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
