#include "dist/matrix/halo_plan.hpp"

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

std::vector<Message> messages_for(const Requests& requests) {
  std::vector<Message> messages;
  Count total = 0;
  for (int rank = 0; rank < static_cast<int>(requests.size()); ++rank) {
    if (requests[rank].empty()) continue;
    messages.push_back(
        {rank, static_cast<Index>(total), static_cast<Index>(requests[rank].size())});
    total = to_index(total + messages.back().count, "halo elements");
  }
  return messages;
}

}  // namespace

Requests halo_requests(std::span<const Count> halo, const Partition& columns) {
  Requests requests(columns.ranks());
  int owner = 0;
  for (const Count column : halo) {
    while (column >= columns.end(owner)) ++owner;
    requests[owner].push_back(static_cast<Index>(column - columns.first(owner)));
  }
  return requests;
}

HaloPlan::HaloPlan(const Requests& asked, const Requests& asked_of_us)
    : routes{messages_for(asked_of_us), messages_for(asked)} {
  for (const auto& wanted : asked_of_us) {
    sent_elements.insert(sent_elements.end(), wanted.begin(), wanted.end());
  }
}

}  // namespace strake::detail
