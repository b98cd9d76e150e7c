#pragma once

#include <vector>

#include "core/graphs/matching.hpp"
#include "dist/matrix/partition.hpp"

namespace strake::detail {

/// Collective. Matches as many rows as can be matched, with nearly the largest product, and leaves
/// each rank only its own rows. The result is this rank's part, with `unmatched` over all ranks.
/// Its scalings leave no entry above 1.14, and are empty if a row is unmatched.
///
/// `sizes` holds positive magnitudes. Its columns are the rank's own, and then those of `halo`,
/// which are global and ascending.
Matching match_by_auction(HostCommunicator& comm, const Partition& owners,
                          const HostCsr<double>& sizes, const std::vector<Count>& halo);

}  // namespace strake::detail
