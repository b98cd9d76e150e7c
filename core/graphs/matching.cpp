// The assignment of least cost, where an entry costs −log of its size, by shortest augmenting paths
// as in Duff and Koster. The logs are the dual variables: cost − row's − column's is never
// negative.
#include "core/graphs/matching.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>
#include <utility>

namespace strake::detail {
namespace {

constexpr Index kNone = -1;
constexpr double kFar = std::numeric_limits<double>::infinity();

class Assignment {
 public:
  explicit Assignment(HostCsr<double> sizes)
      : costs_(std::move(sizes)),
        order_(costs_.rows()),
        found_{std::vector(order_, kNone), 0, std::vector(order_, kFar), std::vector(order_, kFar)},
        columns_(order_) {
    for (double& value : costs_.values) value = -std::log(value);
  }

  Matching run() && {
    start_duals();
    match_greedily();
    for (Index row = 0; row < order_; ++row) {
      if (found_.places[row] == kNone && !augment(row)) ++found_.unmatched;
    }
    for (Index row = 0; row < order_; ++row) {
      if (found_.places[row] == kNone && columns_[row].row == kNone) join(row, row);
    }
    for (Index row = 0, column = 0; row < order_; ++row) {
      if (found_.places[row] != kNone) continue;
      while (columns_[column].row != kNone) ++column;
      join(row, column);
    }
    return std::move(found_);
  }

 private:
  struct Column {
    Index row = kNone;
    Index reached_from = kNone;
    double distance = kFar;
    bool is_settled = false;
  };
  using Reach = std::pair<double, Index>;

  [[nodiscard]] double slack(Index row, Index column, double cost) const {
    return std::max(cost - found_.row_logs[row] - found_.column_logs[column], 0.0);
  }
  void join(Index row, Index column) {
    found_.places[row] = column;
    columns_[column].row = row;
  }

  void start_duals() {
    for (Index row = 0; row < order_; ++row) {
      double& least = found_.row_logs[row];
      costs_.each_entry(row, [&](Index /*column*/, double cost) { least = std::min(least, cost); });
      costs_.each_entry(row, [&](Index column, double cost) {
        found_.column_logs[column] = std::min(found_.column_logs[column], cost - least);
      });
    }
  }

  /// Along entries with no slack, and the diagonal's first.
  void match_greedily() {
    for (const bool only_diagonal : {true, false}) {
      for (Index row = 0; row < order_; ++row) {
        costs_.each_entry(row, [&](Index column, double cost) {
          if (found_.places[row] == kNone && columns_[column].row == kNone &&
              (column == row || !only_diagonal) && slack(row, column, cost) == 0)
            join(row, column);
        });
      }
    }
  }

  /// Dijkstra's search for the nearest free column. Returns kNone if there is none.
  Index search(Index start) {
    std::priority_queue<Reach, std::vector<Reach>, std::greater<>> queue;
    Reach nearest_free{kFar, kNone};
    const auto leave = [&](Index row, double distance) {
      costs_.each_entry(row, [&](Index j, double cost) {
        Column& column = columns_[j];
        const double further = distance + slack(row, j, cost);
        if (column.is_settled || further >= std::min(column.distance, nearest_free.first)) return;
        if (column.distance == kFar) visited_.push_back(j);
        column.distance = further;
        column.reached_from = row;
        column.row == kNone ? void(nearest_free = {further, j}) : queue.emplace(further, j);
      });
    };
    leave(start, 0);
    while (!queue.empty() && queue.top().first < nearest_free.first) {
      Column& column = columns_[queue.top().second];
      queue.pop();
      if (!std::exchange(column.is_settled, true)) leave(column.row, column.distance);
    }
    return nearest_free.second;
  }

  bool augment(Index start) {
    visited_.clear();
    const Index end = search(start);
    if (end == kNone) return false;  // What it has settled leads nowhere, and may stay so.
    const double length = columns_[end].distance;
    found_.row_logs[start] += length;
    for (const Index j : visited_) {
      Column& column = columns_[j];
      if (std::exchange(column.is_settled, false)) {
        found_.row_logs[column.row] += length - column.distance;
        found_.column_logs[j] -= length - column.distance;
      }
      column.distance = kFar;
    }
    for (Index column = end; column != kNone;) {
      const Index row = columns_[column].reached_from;
      const Index freed = found_.places[row];
      join(row, column);
      column = freed;
    }
    return true;
  }

  HostCsr<double> costs_;
  Index order_;
  Matching found_;
  std::vector<Column> columns_;
  std::vector<Index> visited_;
};

}  // namespace

Matching match_largest(HostCsr<double> sizes) { return Assignment(std::move(sizes)).run(); }

}  // namespace strake::detail
