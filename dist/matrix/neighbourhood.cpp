// A breadth-first search from each rank's rows, which fetches the pattern of one layer at a time.
#include "dist/matrix/neighbourhood.hpp"

#include <algorithm>
#include <unordered_set>

#include "dist/matrix/halo_plan.hpp"
#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {
namespace {

/// Collective. The global columns of all entries in those rows of other ranks.
std::vector<Count> columns_in(const std::vector<Count>& rows, HostCommunicator& comm,
                              const Partition& owners, const HostPattern& own,
                              const std::vector<Count>& halo) {
  const Count first = owners.first(comm.rank());
  std::vector<std::vector<Count>> answers;
  for (const std::vector<Index>& asked : comm.all_to_all(halo_requests(rows, owners))) {
    std::vector<Count>& answer = answers.emplace_back();
    for (const Index row : asked) {
      for (const Index j : own.row(row))
        answer.push_back(j < own.rows() ? first + j : halo[j - own.rows()]);
    }
  }
  std::vector<Count> columns;
  for (const std::vector<Count>& part : comm.all_to_all(std::move(answers)))
    columns.insert(columns.end(), part.begin(), part.end());
  return columns;
}

}  // namespace

Neighbourhood widest_neighbourhood(HostCommunicator& comm, const Partition& owners,
                                   const HostPattern& own, const std::vector<Count>& halo,
                                   Count most_entries, int most_layers) {
  Neighbourhood result;
  std::unordered_set<Count> seen(halo.begin(), halo.end());
  Count entries = 0;
  for (std::vector<Count> layer = halo; comm.any(!layer.empty());) {
    const std::vector<Count> reached = columns_in(layer, comm, owners, own, halo);
    entries += std::ssize(reached);
    if (result.layers > 0 && entries > most_entries) layer.clear();
    if (layer.empty()) continue;
    result.ghosts.insert(result.ghosts.end(), layer.begin(), layer.end());
    layer.clear();
    if (++result.layers == most_layers || entries >= most_entries) continue;
    for (const Count column : reached) {
      if (owners.owner(column) != comm.rank() && seen.insert(column).second)
        layer.push_back(column);
    }
    std::ranges::sort(layer);
  }
  std::ranges::sort(result.ghosts);
  return result;
}

}  // namespace strake::detail
