// Kernels that carry a graph's parts from its aggregates to its nodes, and smooth them there; see
// dist/partition/multilevel.hpp. A negative part stands for none.
#pragma once

#include "kernels/amg/aggregation.hpp"
#include "kernels/sparse/node_rows.hpp"

namespace strake::detail {

/// Makes the pattern with an entry in each node's row for its aggregate. The first run, with no
/// `columns`, counts, and the second fills.
struct ListAggregates {
  const Index* aggregates;
  Index* offsets;
  Index* columns;

  STRAKE_HD void operator()(Count node) const {
    if (columns == nullptr) {
      offsets[node] = aggregates[node] >= 0 ? 1 : 0;
    } else if (aggregates[node] >= 0) {
      columns[offsets[node]] = aggregates[node];
    }
  }
};

struct InheritParts {
  const Index* aggregates;
  const Count* coarse_parts;
  Count* parts;

  STRAKE_HD void operator()(Count node) const {
    parts[node] = aggregates[node] >= 0 ? coarse_parts[aggregates[node]] : -1;
  }
};

/// One round of label propagation: a node joins the part to which it is most strongly connected.
/// Only a random half of the nodes take part, or neighbours would swap for ever. A move that gains
/// nothing is made too, since a step in a boundary must travel to its end to vanish.
struct PropagateParts {
  StrengthGraph graph;
  Count first_seed;
  const Count* parts;
  const double* surpluses;  ///< What each part has gained in the earlier rounds.
  double slack;             ///< A part that has gained more is closed, and likewise for losses.
  Count* next_parts;
  Index* gains;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const Count own = parts[node];
    Count chosen = own;
    if (own < 0 || (splitmix64(first_seed + node) % 2 == 0 && surpluses[own] >= -slack)) {
      Index best = 0;
      graph.each_label(node, group, parts, [&](Count part, Index strength) {
        const Index merit = 2 * strength + (part != own ? 1 : 0);
        if (merit <= best || (part != own && own >= 0 && surpluses[part] > slack)) return;
        best = merit;
        chosen = part;
      });
    }
    if (group.lane() != 0) return;
    next_parts[node] = chosen;
    if (chosen == own || own < 0) return;
    atomic_add(gains + chosen, 1);
    atomic_add(gains + own, -1);
  }
};

struct GivePartsToRows {
  Padding padding;
  int node_size;
  const Count* node_parts;
  Index first_part;  ///< Of the first node, which may have begun on an earlier rank.
  Index rank;
  Index* parts;

  STRAKE_HD void operator()(Count row) const {
    const Count node = (padding.before + row) / node_size;
    const auto part = node == 0 ? first_part : static_cast<Index>(node_parts[node]);
    parts[row] = part >= 0 ? part : rank;
  }
};

}  // namespace strake::detail
