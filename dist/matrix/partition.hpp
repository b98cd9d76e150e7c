#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "kernels/scalar.hpp"

namespace strake::detail {

class HostCommunicator;

/// Consecutive ranges of global indices, one for each rank; any may be empty.
class Partition {
 public:
  /// `starts` has the total as its last element.
  explicit Partition(std::vector<Count> starts) : starts_(std::move(starts)) {}

  /// Slices of ceil(total / ranks), so that the last ones may be short or empty.
  static Partition even(Count total, int ranks);
  static Partition from_sizes(std::span<const Count> sizes);

  [[nodiscard]] int ranks() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] std::span<const Count> starts() const { return starts_; }
  [[nodiscard]] Count total() const { return starts_.back(); }
  [[nodiscard]] Count first(int rank) const { return starts_[rank]; }
  [[nodiscard]] Count end(int rank) const { return starts_[rank + 1]; }
  [[nodiscard]] Count size(int rank) const { return end(rank) - first(rank); }
  [[nodiscard]] int owner(Count index) const {
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), index);
    return static_cast<int>(after - starts_.begin()) - 1;
  }

  bool operator==(const Partition&) const = default;

 private:
  std::vector<Count> starts_;
};

/// Collective. Whether some rank has over a quarter more entries than the mean.
bool is_unbalanced(HostCommunicator& comm, Count entries);

/// Collective. Cuts the rows so that the ranks get equal entries, as nearly as whole rows allow.
/// `row_lengths` are those of this rank's rows under `current`.
Partition balance_entries(HostCommunicator& comm, const Partition& current,
                          std::span<const Index> row_lengths);

}  // namespace strake::detail
