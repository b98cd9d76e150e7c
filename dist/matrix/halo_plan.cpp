#include "dist/matrix/halo_plan.hpp"

#include "dist/runtime/host_communicator.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

Requests halo_requests(std::span<const Count> halo, const Partition& columns) {
  Requests requests(columns.ranks());
  int owner = 0;
  for (const Count column : halo) {
    while (column >= columns.end(owner)) ++owner;
    requests[owner].push_back(static_cast<Index>(column - columns.first(owner)));
  }
  return requests;
}

std::vector<Message> receives_for(HostCommunicator& comm, const std::vector<Message>& sends) {
  std::vector<Count> counts(comm.size());
  for (const Message& message : sends) counts[message.rank] = message.count;
  std::vector<Index> starts{0};
  for (const Count count : comm.exchange_counts(std::move(counts)))
    starts.push_back(to_index(starts.back() + count, "elements from other ranks"));
  return messages_between(starts);
}

std::vector<Message> messages_between(std::span<const Index> starts) {
  std::vector<Message> messages;
  for (int rank = 0; rank + 1 < std::ssize(starts); ++rank) {
    if (starts[rank + 1] > starts[rank])
      messages.push_back({rank, starts[rank], starts[rank + 1] - starts[rank]});
  }
  return messages;
}

}  // namespace strake::detail
