// Kernels that recognise a structured grid, and cut it into boxes; see dist/partition/grid.hpp.
#pragma once

#include "kernels/random.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// For some rows, writes how many nodes lie between the row's own and that of each of its entries.
struct SampleDistances {
  static constexpr Index kRows = 16;
  static constexpr Index kMostEntries = 128;
  Count first_row;
  int node_size;
  CsrPattern local;
  CsrPattern halo;
  const Index* halo_row_ids;
  const Count* ghosts;
  Count* distances;  ///< kMostEntries for each row. They start as zeros.

  STRAKE_HD void operator()(Count sample) const {
    const auto row = static_cast<Index>(splitmix64(sample) % local.rows);
    Index taken = 0;
    const auto take = [&](Count column) {
      const Count step = column / node_size - (first_row + row) / node_size;
      distances[sample * kMostEntries + taken++] = step < 0 ? -step : step;
    };
    const Index stored = first_at_least(halo_row_ids, 0, halo.rows, row);
    if (stored < halo.rows && halo_row_ids[stored] == row) {
      for (Index e = halo.offsets[stored]; e < halo.offsets[stored + 1] && taken < kMostEntries / 2;
           ++e)
        take(ghosts[halo.columns[e]]);
    }
    for (Index e = local.offsets[row]; e < local.offsets[row + 1] && taken < kMostEntries; ++e)
      take(first_row + local.columns[e]);
  }
};

/// Divides a range of ranks at its middle. The nodes before the plane go to the lower half.
struct Cut {
  int axis;
  Count plane;
};

struct PlaceInBoxes {
  Count first_row;
  int node_size;
  Count line_nodes;
  Count plane_nodes;
  const Cut* cuts;  ///< cuts[m] divides the range whose upper half starts at the rank m.
  int ranks;
  Index* parts;

  STRAKE_HD void operator()(Count row) const {
    const Count node = (first_row + row) / node_size;
    const Count z = node / plane_nodes;
    const Count y = (node - z * plane_nodes) / line_nodes;
    const Count x = node - z * plane_nodes - y * line_nodes;
    int first = 0;
    for (int end = ranks; end - first > 1;) {
      const int middle = (first + end) / 2;
      const Cut cut = cuts[middle];
      const Count along = cut.axis == 0 ? x : (cut.axis == 1 ? y : z);
      (along < cut.plane ? end : first) = middle;
    }
    parts[row] = first;
  }
};

}  // namespace strake::detail
