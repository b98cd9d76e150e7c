#include "dist/matrix/partition.hpp"

#include <numeric>

#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {

Partition Partition::even(Count total, int ranks) {
  const Count slice = ceil_div(total, ranks);
  std::vector<Count> starts(ranks + 1);
  for (int r = 0; r < ranks; ++r) starts[r + 1] = starts[r] + std::min(slice, total - starts[r]);
  return Partition(std::move(starts));
}

Partition Partition::from_sizes(std::span<const Count> sizes) {
  std::vector<Count> starts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  return Partition(std::move(starts));
}

bool is_unbalanced(HostCommunicator& comm, Count entries) {
  const Count mean = ceil_div(comm.sum(entries), comm.size());
  return comm.any(entries > mean + mean / 4);
}

Partition balance_entries(HostCommunicator& comm, const Partition& current,
                          std::span<const Index> row_lengths) {
  const Partition entries = Partition::from_sizes(
      comm.gather_all(std::accumulate(row_lengths.begin(), row_lengths.end(), Count{0})));
  if (entries.total() == 0) return current;

  // A row goes to the rank whose share of the entries holds the row's middle.
  const double share = static_cast<double>(entries.total()) / comm.size();
  std::vector<Count> starts(comm.size() + 1);
  Count before = entries.first(comm.rank());
  Count row = current.first(comm.rank());
  for (const Index length : row_lengths) {
    const double middle = static_cast<double>(before) + length / 2.0;
    starts[std::min(static_cast<int>(middle / share), comm.size() - 1) + 1] = ++row;
    before += length;
  }
  comm.max_each(starts);
  for (int r = 0; r < comm.size(); ++r) starts[r + 1] = std::max(starts[r + 1], starts[r]);
  return Partition(std::move(starts));
}

}  // namespace strake::detail
