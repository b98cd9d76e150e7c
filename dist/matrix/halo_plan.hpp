// The routes of a halo, worked out on the host. Nothing here communicates; see Halo for that.
#pragma once

#include <span>
#include <vector>

#include "core/communicator.hpp"
#include "dist/matrix/partition.hpp"

namespace strake::detail {

/// For each rank, a list of elements, each counted from its owner's first.
using Requests = std::vector<std::vector<Index>>;

/// What this rank needs from each owner. `halo` is global and ascending.
Requests halo_requests(std::span<const Count> halo, const Partition& columns);

struct HaloPlan {
  /// `asked` is this rank's halo_requests; `asked_of_us` is what each rank asked of this one.
  HaloPlan(const Requests& asked, const Requests& asked_of_us);

  Routes routes;
  std::vector<Index> sent_elements;  ///< Local positions, in the order of routes.sends.
};

}  // namespace strake::detail
