// Kernels for the interpolation P = (I − ω·D⁻¹·A)·T, where T cuts the near-null vectors into
// aggregates. A weak link counts as if it led into the row's own aggregate, which keeps P sparse
// and changes nothing that it does to those vectors.
#pragma once

#include "kernels/amg/aggregation.hpp"

namespace strake::detail {

struct AggregateTerms {
  StrengthGraph links;
  const Index* aggregates;  ///< Of the own nodes and the ghosts; negative for none.

  /// `own` is the aggregate of the entry's row.
  [[nodiscard]] STRAKE_HD Index target(Index own, Index entry) const {
    const Index other = read_only(links.columns + entry);
    return read_only(links.strengths + entry) > 0 ? read_only(aggregates + other) : own;
  }

  template <class Group, class Visit>
  STRAKE_HD void each_column(Index node, Group group, Visit visit) const {
    const Index own = aggregates[node];
    if (own < 0) return;
    if (group.lane() == 0) visit(own);
    const Index end = links.offsets[node + 1];
    for (Index entry = links.offsets[node] + group.lane(); entry < end; entry += group.lanes()) {
      const Index aggregate = target(own, entry);
      if (aggregate != own) visit(aggregate);
    }
  }
};

/// Takes each node's phase one link further from its root.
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

/// For the one near-null vector of a balanced level: ones, or `phases`. D is the size of each row,
/// with its weak links moved to the diagonal.
template <class W>
struct SmoothScalarProlongator {
  AggregateTerms terms;
  const W* values;
  const W* phases;
  double damping;
  CsrPattern interpolation;
  W* weights;

  [[nodiscard]] STRAKE_HD W weight(Index row, Index aggregate) const {
    const StrengthGraph& links = terms.links;
    W diagonal{};
    W lumped{};
    W sum{};
    double size = 0;
    const Index end = links.offsets[row + 1];
    for (Index entry = links.offsets[row]; entry < end; ++entry) {
      const Index column = read_only(links.columns + entry);
      const W value = read_only(values + entry);
      if (column == row) {
        diagonal = value;
      } else if (read_only(links.strengths + entry) == 0) {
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
    for (Index entry = interpolation.offsets[row] + group.lane();
         entry < interpolation.offsets[row + 1]; entry += group.lanes())
      weights[entry] = weight(row, interpolation.columns[entry]);
  }
};

/// For any near-null vectors, which lie by row in `modes`. D⁻¹ is the square of `scales`.
template <class W>
struct SmoothBlockProlongator {
  AggregateTerms terms;
  NodeLayout matrix;
  const W* values;
  const W* modes;
  const double* scales;
  double damping;
  NodeLayout interpolation;
  W* weights;
  Index capacity;  ///< The links that the scratch memory has room for.

  /// Some neighbouring links of a node, in scratch memory.
  struct Links {
    W* images;  ///< For each, its block times the modes of its other node, by column.
    Index* targets;
    Index first;
    Index count;
  };

  static int entry_bytes(int size, int mode_count) {
    return static_cast<int>(sizeof(W) * size * mode_count + sizeof(Index));
  }

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    if (interpolation.length(node) == 0) return;
    const int count = interpolation.width;
    const Index end = matrix.offsets[node + 1];
    W* images = static_cast<W*>(group.scratch);
    auto* targets = reinterpret_cast<Index*>(images + capacity * matrix.width * count);
    for (Index first = matrix.offsets[node]; first < end; first += capacity) {
      const Links links{images, targets, first, std::min(capacity, end - first)};
      matrix.width == kSolid ? add<kSolid>(node, links, group) : add<1>(node, links, group);
    }
  }

  /// It takes so many of the node's rows at a time.
  template <int Rows, class Group>
  STRAKE_HD void add(Index node, Links links, Group group) const {
    const int size = Rows > 1 ? Rows : matrix.width;
    const int count = interpolation.width;
    const Index own = terms.aggregates[node];
    for (Index k = group.lane(); k < links.count; k += group.lanes()) {
      links.targets[k] = terms.target(own, links.first + k);
      multiply(node, links.first + k, size, links.images + k * size * count);
    }
    group.sync();
    for (Index k = group.lane(); k < interpolation.length(node) * count; k += group.lanes()) {
      for (int top = 0; top < size; top += Rows)
        add_column<Rows>(node, interpolation.offsets[node] + k / count, top, k % count, links);
    }
    group.sync();
  }

  STRAKE_HD void multiply(Index node, Index entry, int size, W* image) const {
    const int count = interpolation.width;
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

  /// To column c of one block, in so many rows from `top` on.
  template <int Rows>
  STRAKE_HD void add_column(Index node, Index block, int top, int c, Links links) const {
    const int size = Rows > 1 ? Rows : matrix.width;
    const int count = interpolation.width;
    const Index aggregate = interpolation.columns[block];
    std::array<W, Rows> sums{};
    for (Index k = 0; k < links.count; ++k) {
      if (links.targets[k] != aggregate) continue;
      for (int r = 0; r < Rows; ++r) sums[r] += links.images[(k * count + c) * size + top + r];
    }
    const bool has_begun = links.first > matrix.offsets[node];
    const bool is_own = aggregate == terms.aggregates[node];
    for (int r = 0; r < Rows; ++r) {
      const Count row = Count{node} * size + top + r;
      W& weight = weights[interpolation.place(node, block, top + r, c)];
      const W tentative = is_own ? read_only(modes + row * count + c) : W{};
      const double scale = read_only(scales + row);
      weight = (has_begun ? weight : tentative) - damping * scale * (scale * sums[r]);
    }
  }
};

/// The diagonal blocks of R · diag(masses) · Rᴴ.
template <class W>
struct WeighRestriction {
  NodeLayout restriction;
  const W* values;
  const double* masses;
  W* grams;
  double* coarse_masses;  ///< Takes the place of `grams` where they have one element.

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

/// Turns the upper triangle of each Gram matrix into U, where UᴴU is that matrix. A vector that
/// depends on the earlier ones, as a rotation of two nodes about their axis does, gets a zero row.
template <class W>
struct FactorGrams {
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
  NodeLayout interpolation;
  const W* factors;
  W* weights;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const int count = interpolation.width;
    const Index begin = interpolation.offsets[node];
    const Index length = interpolation.length(node);
    for (Index k = group.lane(); k < length * interpolation.height; k += group.lanes()) {
      W* line = weights + interpolation.place(node, begin, 0, 0) + k * count;
      const W* u = factors + Count{interpolation.columns[begin + k % length]} * count * count;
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
