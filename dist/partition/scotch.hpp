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
  double weight;
};

/// Collective; defined only where kScotchBuilt. The rank that each own vertex should go to, so that
/// the ranks get equal `weights` and the edges that are cut weigh little. Any rank may give any
/// edge, in one direction or both, but no loop.
std::vector<Count> partition_graph(HostCommunicator& comm, const Partition& vertices,
                                   const std::vector<double>& weights,
                                   const std::vector<Edge>& edges);

}  // namespace strake::detail
