#pragma once

#include <vector>

#include "core/formats/host_csr.hpp"
#include "dist/matrix/partition.hpp"

namespace strake::detail {

/// The rows of other ranks that lie within some steps of a rank's own, in the graph of a matrix.
struct Neighbourhood {
  std::vector<Count> ghosts;  ///< Global and ascending.
  int layers = 0;
};

/// Collective. Each rank takes the first layer, and then as many whole layers as leave it with at
/// most `most_entries` in its ghost rows. `own` and `halo` are as in HostRows.
Neighbourhood widest_neighbourhood(HostCommunicator& comm, const Partition& owners,
                                   const HostPattern& own, const std::vector<Count>& halo,
                                   Count most_entries, int most_layers);

}  // namespace strake::detail
