// Maximum-product matching, as in MC64. Maximising the product of the matched magnitudes is the
// assignment problem with the costs cᵢⱼ = −log|aᵢⱼ|. It is solved by shortest augmenting paths,
// with dual variables u (row_logs) and v (column_logs) that maintain
//
//     cᵢⱼ − uᵢ − vⱼ ≥ 0, with equality on matched entries
//
// Hence exp(uᵢ)·|aᵢⱼ|·exp(vⱼ) ≤ 1, with equality on the matching.
//
// After Duff and Koster, SIAM J. Matrix Anal. Appl. 22 (2001), as described in the documentation of
// Ginkgo's Mc64.
#include "core/graphs/matching.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>
#include <utility>

#include "core/stop_check.hpp"

namespace strake::detail {
namespace {

constexpr Index kNone = -1;
constexpr double kUnreached = std::numeric_limits<double>::infinity();

class Assignment {
 public:
  explicit Assignment(HostCsr<double> sizes)
      : costs_(std::move(sizes)),
        order_(costs_.rows()),
        result_{std::vector<Count>(order_, kNone), 0, std::vector(order_, kUnreached),
                std::vector(order_, kUnreached)},
        columns_(order_) {
    for (double& value : costs_.values) value = -std::log(value);
  }

  std::optional<Matching> run(Count most_reads) && {
    initialise_duals();
    match_greedily();
    for (Index row = 0; row < order_; ++row) {
      if (result_.places[row] == kNone && !augment(row)) ++result_.unmatched;
      if (reads_ > most_reads) return {};
    }
    for (Index row = 0; row < order_; ++row) {
      if (result_.places[row] == kNone && columns_[row].row == kNone) match(row, row);
    }
    for (Index row = 0, column = 0; row < order_; ++row) {
      if (result_.places[row] != kNone) continue;
      while (columns_[column].row != kNone) ++column;
      match(row, column);
    }
    return std::move(result_);
  }

 private:
  struct Column {
    Index row = kNone;
    Index reached_from = kNone;
    double distance = kUnreached;
    bool is_settled = false;
  };
  using QueueEntry = std::pair<double, Index>;

  [[nodiscard]] double reduced_cost(Index row, Index column, double cost) const {
    return std::max(cost - result_.row_logs[row] - result_.column_logs[column], 0.0);
  }
  void match(Index row, Index column) {
    result_.places[row] = column;
    columns_[column].row = row;
  }

  void initialise_duals() {
    for (Index row = 0; row < order_; ++row) {
      double& least = result_.row_logs[row];
      costs_.each_entry(row, [&](Index /*column*/, double cost) { least = std::min(least, cost); });
      costs_.each_entry(row, [&](Index column, double cost) {
        result_.column_logs[column] = std::min(result_.column_logs[column], cost - least);
      });
    }
  }

  /// Starts the matching with entries of zero reduced cost, and prefers those on the diagonal.
  void match_greedily() {
    for (const bool only_diagonal : {true, false}) {
      for (Index row = 0; row < order_; ++row) {
        costs_.each_entry(row, [&](Index column, double cost) {
          if (result_.places[row] == kNone && columns_[column].row == kNone &&
              (column == row || !only_diagonal) && reduced_cost(row, column, cost) == 0)
            match(row, column);
        });
      }
    }
  }

  /// Finds the shortest augmenting path from a row, by Dijkstra's algorithm on the reduced costs.
  /// Returns the unmatched column at its end, or kNone if there is no path.
  Index search(Index start) {
    std::priority_queue<QueueEntry, std::vector<QueueEntry>, std::greater<>> queue;
    QueueEntry nearest_free{kUnreached, kNone};
    const auto scan_row = [&](Index row, double distance) {
      reads_ += std::ssize(costs_.row(row));
      costs_.each_entry(row, [&](Index j, double cost) {
        Column& column = columns_[j];
        const double path_length = distance + reduced_cost(row, j, cost);
        if (column.is_settled || path_length >= std::min(column.distance, nearest_free.first))
          return;
        if (column.distance == kUnreached) visited_.push_back(j);
        column.distance = path_length;
        column.reached_from = row;
        column.row == kNone ? void(nearest_free = {path_length, j}) : queue.emplace(path_length, j);
      });
    };
    scan_row(start, 0);
    while (!queue.empty() && queue.top().first < nearest_free.first) {
      Column& column = columns_[queue.top().second];
      queue.pop();
      if (!std::exchange(column.is_settled, true)) scan_row(column.row, column.distance);
    }
    return nearest_free.second;
  }

  bool augment(Index start) {
    check_for_stop();
    visited_.clear();
    const Index end = search(start);
    // The columns of a failed search lead to no unmatched column, so later searches may skip them.
    if (end == kNone) return false;
    const double length = columns_[end].distance;
    result_.row_logs[start] += length;
    for (const Index j : visited_) {
      Column& column = columns_[j];
      if (std::exchange(column.is_settled, false)) {
        result_.row_logs[column.row] += length - column.distance;
        result_.column_logs[j] -= length - column.distance;
      }
      column.distance = kUnreached;
    }
    for (Index column = end; column != kNone;) {
      const Index row = columns_[column].reached_from;
      const auto freed = static_cast<Index>(result_.places[row]);
      match(row, column);
      column = freed;
    }
    return true;
  }

  HostCsr<double> costs_;
  Index order_;
  Matching result_;
  std::vector<Column> columns_;
  std::vector<Index> visited_;
  Count reads_ = 0;
};

}  // namespace

std::optional<Matching> match_largest(HostCsr<double> sizes, Count most_reads) {
  return Assignment(std::move(sizes)).run(most_reads);
}

}  // namespace strake::detail
