// The routes of a halo, worked out on the host.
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

/// Collective. The messages that arrive here when every rank sends its own `sends`.
std::vector<Message> receives_for(HostCommunicator& comm, const std::vector<Message>& sends);

/// A message to each rank r that has elements in [starts[r], starts[r + 1]).
std::vector<Message> messages_between(std::span<const Index> starts);

}  // namespace strake::detail
