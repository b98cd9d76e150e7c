#include "dist/matrix/partition.hpp"

#include <numeric>

#include "dist/runtime/team.hpp"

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

bool is_unbalanced(Team& team, Count entries) {
  const Count mean = ceil_div(team.sum(entries), team.size());
  return team.any(entries > mean + mean / 4);
}

Partition balance_entries(Team& team, const Partition& current,
                          std::span<const Index> row_lengths) {
  const Partition entries = Partition::from_sizes(
      team.gather_all(std::accumulate(row_lengths.begin(), row_lengths.end(), Count{0})));
  if (entries.total() == 0) return current;

  // A row goes to the rank whose share of the entries holds the row's middle.
  const double share = static_cast<double>(entries.total()) / team.size();
  std::vector<Count> starts(team.size() + 1);
  Count before = entries.first(team.rank());
  Count row = current.first(team.rank());
  for (const Index length : row_lengths) {
    const double middle = static_cast<double>(before) + length / 2.0;
    starts[std::min(static_cast<int>(middle / share), team.size() - 1) + 1] = ++row;
    before += length;
  }
  team.max_each(starts);
  for (int r = 0; r < team.size(); ++r) starts[r + 1] = std::max(starts[r + 1], starts[r]);
  return Partition(std::move(starts));
}

}  // namespace strake::detail
