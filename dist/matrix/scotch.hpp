#pragma once

#include <vector>

#include "dist/matrix/partition.hpp"
#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {

#ifdef STRAKE_WITH_SCOTCH
constexpr bool kScotchBuilt = true;
#else
constexpr bool kScotchBuilt = false;
#endif

struct Edge {
  Count from;
  Count to;

  auto operator<=>(const Edge&) const = default;
};

/// Collective; defined only where kScotchBuilt. The rank that each own vertex should go to, so that
/// few edges are cut. Any rank may give any edge, in one direction or both, but no loop. There must
/// be under 2³⁰ vertices and edges together.
std::vector<int> partition_graph(HostCommunicator& comm, const Partition& vertices,
                                 const std::vector<Edge>& edges);

}  // namespace strake::detail
