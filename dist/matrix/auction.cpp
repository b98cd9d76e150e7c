// A matching of nearly the largest product, by Bertsekas's auction. The costs cᵢⱼ = −log|aᵢⱼ| are
// rounded to whole units, and each column has a price pⱼ. A row i may hold the column k only if
//
//     cᵢₖ + pₖ ≤ cᵢⱼ + pⱼ + 1    for all j.
//
// A free row takes its cheapest column from whichever row holds it, and raises the price as far as
// that condition allows. Prices only rise, so a rank may bid with outdated prices of its ghosts.
//
// Bids alone find a distant free column slowly. So whenever they have cost as much as a search of
// the graph, a search backwards from the free columns raises all prices at once, until each free
// row has a cheapest path to one. A row that this search does not reach has no augmenting path, and
// will never have one. Only such rows stay unmatched, so their number is exact.
#include "dist/matrix/auction.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/stop_check.hpp"
#include "dist/matrix/column_copies.hpp"
#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {
namespace {

using Edge = WeightedGraph::Edge;
using Place = ColumnCopies::Place;

constexpr Index kNone = -1;
constexpr Count kNoPath = ColumnCopies::kNoPath;

/// The slack and the rounding of two costs leave scaled entries of at most exp(2 units) = 1.133.
constexpr double kUnit = 1.0 / 16;

/// A shorter edge only makes a search change the prices by less, which is always allowed.
Index as_weight(Count length) {
  return static_cast<Index>(std::min<Count>(length, std::numeric_limits<Index>::max()));
}

WeightedGraph costs_of(const HostCsr<double>& sizes) {
  WeightedGraph costs{sizes.offsets, std::vector<Edge>(sizes.entries())};
  for (Index e = 0; e < sizes.entries(); ++e) {
    costs.edges[e] = {sizes.columns[e],
                      static_cast<Index>(std::lround(-std::log(sizes.values[e]) / kUnit))};
  }
  return costs;
}

class Auction {
 public:
  Auction(HostCommunicator& comm, const Partition& owners, const HostCsr<double>& sizes,
          const std::vector<Count>& halo)
      : comm_(comm),
        owners_(owners),
        sizes_(sizes),
        halo_(halo),
        copies_(comm, owners, halo),
        rows_(sizes.rows()),
        costs_(costs_of(sizes)),
        prices_(copies_.size()),
        held_(rows_),
        holders_(rows_, {0, kNone}),
        mail_(comm.size()) {}

  Matching run() && {
    set_first_prices();
    const std::vector<Count> first_prices = prices_;
    for (Index i = 0; i < rows_; ++i) take_diagonal_or_wait(i);
    settle();
    Matching result;
    result.unmatched = comm_.sum(std::ranges::count(held_, kNone, &Edge::to));
    result.places = places();
    if (result.unmatched > 0) return result;
    lower_prices(first_prices);
    add_scalings(result);
    return result;
  }

 private:
  /// A row's bid for a column, or with no column the news that it has lost its own, at that price.
  struct Bid {
    Index row;
    Index column;
    Count price;
  };

  [[nodiscard]] Count total(Edge entry) const { return entry.weight + prices_[entry.to]; }
  [[nodiscard]] Count cheapest(Index row) const {
    Count least = kNoPath;
    for (const Edge entry : costs_.from(row)) least = std::min(least, total(entry));
    return least;
  }
  /// Only its owner knows that a column is free.
  [[nodiscard]] bool is_free(Index column) const {
    return column < rows_ && holders_[column].index == kNone;
  }

  /// Makes each column the cheapest of some row.
  void set_first_prices() {
    std::vector<Count> excess(prices_.size(), kNoPath);
    for (Index i = 0; i < rows_; ++i) {
      Index least = std::numeric_limits<Index>::max();
      for (const Edge entry : costs_.from(i)) least = std::min(least, entry.weight);
      for (const auto [j, cost] : costs_.from(i))
        excess[j] = std::min(excess[j], Count{cost} - least);
    }
    copies_.share_least(excess);
    for (Index j = 0; j < copies_.size(); ++j) prices_[j] = excess[j] == kNoPath ? 0 : -excess[j];
  }

  void take_diagonal_or_wait(Index row) {
    const std::span<const Edge> entries = costs_.from(row);
    const auto diagonal = std::ranges::find(entries, row, &Edge::to);
    if (diagonal != entries.end() && total(*diagonal) <= cheapest(row) + 1) {
      held_[row] = *diagonal;
      holders_[row] = {comm_.rank(), row};
    } else if (!entries.empty()) {
      waiting_.push_back(row);
    }
  }

  /// Alternates between bids and searches, until no row waits.
  void settle() {
    // A search takes about as long as bids that read each entry this often.
    constexpr Count kReadsPerSearch = 2;
    // A round of bids takes a row one step between ranks, and few paths have more steps than this.
    constexpr Count kFewestRounds = 64;
    const Count reads = kReadsPerSearch * comm_.max(Count{sizes_.entries()});
    Count rounds = kFewestRounds;
    Count patience = 1;  // It doubles while no row is settled, so that any path is walked at last.
    for (Count left = comm_.sum(std::ssize(waiting_));;) {
      take_bids(patience * reads, patience * rounds);
      const Count before = std::exchange(left, comm_.sum(std::ssize(waiting_)));
      if (left == 0) return;
      patience = left == before ? 2 * patience : 1;
      rounds = std::max(raise_prices(), kFewestRounds);
    }
  }

  /// Until no row waits, or any rank has reached a limit. It leaves no message under way.
  void take_bids(Count most_reads, Count most_rounds) {
    Count reads = 0;
    std::vector<Index> bidders;
    for (Count round = 0; round < most_rounds; ++round) {
      while (!waiting_.empty() && reads < most_reads) {
        std::swap(bidders, waiting_);
        for (std::size_t at = 0; at < bidders.size(); ++at) {
          if (at % 1024 == 0) check_for_stop();
          costs_.prefetch(bidders, at, prices_);
          submit(choose(bidders[at]));
          reads += std::ssize(costs_.from(bidders[at]));
        }
        bidders.clear();
      }
      deliver();  // The bids.
      deliver();  // The losses that they have caused.
      if (comm_.any(reads >= most_reads) || !comm_.any(!waiting_.empty())) return;
    }
  }

  /// Chooses the row's cheapest column, and the price that it bids.
  Bid choose(Index row) {
    // A row with no other choice could bid anything. This much outbids a factor of e¹⁶.
    constexpr Count kLargestRise = 256;
    Edge best;
    Count least = kNoPath;
    Count second = kNoPath;
    for (const Edge entry : costs_.from(row)) {
      const Count sum = total(entry);
      second = std::min(second, std::max(sum, least));
      if (sum < least || (sum == least && is_free(entry.to))) {
        least = sum;
        best = entry;
      }
    }
    held_[row] = best;
    return {row, best.to, std::min(second, least + kLargestRise) + 1 - best.weight};
  }

  void submit(const Bid& offer) {
    if (offer.column < rows_) return judge(comm_.rank(), offer);
    prices_[offer.column] = std::max(prices_[offer.column], offer.price);
    const Place owner = copies_.owner_of(offer.column);
    mail_[owner.rank].push_back({offer.row, owner.index, offer.price});
  }

  void judge(int bidder, const Bid& offer) {
    Count& price = prices_[offer.column];
    Place loser{bidder, offer.row};
    if (offer.price > price) {
      price = offer.price;
      std::swap(loser, holders_[offer.column]);
    }
    if (loser.index == kNone) return;
    if (loser.rank == comm_.rank()) return release(loser.index);
    mail_[loser.rank].push_back({loser.index, kNone, price});
  }

  void release(Index row) {
    held_[row] = {};
    waiting_.push_back(row);
  }

  void deliver() {
    const auto arrived = comm_.all_to_all(std::exchange(mail_, decltype(mail_)(comm_.size())));
    for (int rank = 0; rank < comm_.size(); ++rank) {
      for (const Bid& news : arrived[rank]) {
        if (news.column != kNone) {
          judge(rank, news);
        } else {
          Count& known = prices_[held_[news.row].to];
          known = std::max(known, news.price);
          release(news.row);
        }
      }
    }
  }

  /// An edge leads from column j to the column of each row that has an entry in j. Its weight is
  /// how far the latter's price may rise before that row must change to j.
  const WeightedGraph& slacks_by_column() {
    if (by_column_.rows() == 0) {
      by_column_ = bucket_entries<Index>(copies_.size(), [&](auto add) {
        for (Index i = 0; i < rows_; ++i) {
          for (const auto [j, cost] : costs_.from(i)) add(j, i, cost);
        }
      });
      slacks_ = {by_column_.offsets, std::vector<Edge>(by_column_.entries())};
    }
    // Loops this plain let the processor wait for many cache misses at once.
    for (Index e = 0; e < by_column_.entries(); ++e)
      slacks_.edges[e] = held_[by_column_.columns[e]];
    for (Index j = 0; j < copies_.size(); ++j) {
      for (Index e = by_column_.offsets[j]; e < by_column_.offsets[j + 1]; ++e) {
        Edge& edge = slacks_.edges[e];
        if (edge.to == kNone) edge = {j, by_column_.values[e]};  // A free row leads nowhere.
        edge.weight = as_weight(by_column_.values[e] + prices_[j] + 1 - total(edge));
      }
    }
    return slacks_;
  }

  /// Raises each price by the length of the shortest alternating path to a free column, and gives
  /// up the rows that have none. Returns the rounds that the search took.
  Count raise_prices() {
    copies_.fetch(prices_);
    std::vector<Count> rises(prices_.size(), kNoPath);
    for (Index j = 0; j < rows_; ++j) {
      if (is_free(j)) rises[j] = 0;
    }
    const Count rounds = copies_.find_shortest_paths(slacks_by_column(), rises);

    // No price need rise by more than the farthest waiting row is from a free column.
    Count farthest = 0;
    std::erase_if(waiting_, [&](Index row) {
      Count nearest = kNoPath;
      for (const Edge entry : costs_.from(row)) {
        if (rises[entry.to] != kNoPath) nearest = std::min(nearest, total(entry) + rises[entry.to]);
      }
      if (nearest != kNoPath) farthest = std::max(farthest, nearest - cheapest(row));
      return nearest == kNoPath;
    });
    const Count most = comm_.max(farthest) + 1;
    for (Index j = 0; j < copies_.size(); ++j) prices_[j] += std::min(rises[j], most);
    return rounds;
  }

  /// Bids leave the prices higher than need be, which would make extreme scalings. This lowers them
  /// towards `least_prices` as far as the matching allows, which is a search along the same edges
  /// in the other direction.
  void lower_prices(const std::vector<Count>& least_prices) {
    copies_.fetch(prices_);
    by_column_ = {};
    slacks_.offsets.assign(copies_.size() + 1, 0);
    slacks_.edges.resize(costs_.edges.size());
    for (Index i = 0; i < rows_; ++i)
      slacks_.offsets[held_[i].to + 1] = costs_.offsets[i + 1] - costs_.offsets[i];
    std::partial_sum(slacks_.offsets.begin(), slacks_.offsets.end(), slacks_.offsets.begin());
    for (Index i = 0; i < rows_; ++i) {
      Index e = slacks_.offsets[held_[i].to];
      for (const Edge entry : costs_.from(i))
        slacks_.edges[e++] = {entry.to, as_weight(total(entry) + 1 - total(held_[i]))};
    }
    std::vector<Count> falls(prices_.size());
    std::ranges::transform(prices_, least_prices, falls.begin(), std::minus());
    copies_.find_shortest_paths(slacks_, falls);
    std::ranges::transform(prices_, falls, prices_.begin(), std::minus());
  }

  /// The prices scale the columns, and each row's factor makes its matched entry 1.
  void add_scalings(Matching& result) const {
    const auto log_of = [&](Index j) { return -kUnit * static_cast<double>(prices_[j]); };
    result.row_logs.resize(rows_);
    result.column_logs.resize(rows_);
    for (Index i = 0; i < rows_; ++i) {
      result.column_logs[i] = log_of(i);
      sizes_.each_entry(i, [&](Index j, double size) {
        if (j == held_[i].to) result.row_logs[i] = -std::log(size) - log_of(j);
      });
    }
  }

  /// The unmatched rows take the free columns in their order, after any on the diagonal.
  [[nodiscard]] std::vector<Count> places() const {
    const Count first = owners_.first(comm_.rank());
    std::vector<Count> result(rows_);
    std::vector<Index> spare_rows;
    std::vector<Count> spare_columns;
    for (Index i = 0; i < rows_; ++i) {
      const Index j = held_[i].to == kNone && is_free(i) ? i : held_[i].to;
      if (j == kNone) spare_rows.push_back(i);
      if (held_[i].to != kNone && is_free(i)) spare_columns.push_back(first + i);
      result[i] = j < rows_ ? first + j : halo_[j - rows_];
    }
    const Partition takers = Partition::from_sizes(comm_.gather_all(Count{std::ssize(spare_rows)}));
    Count number = Partition::from_sizes(comm_.gather_all(Count{std::ssize(spare_columns)}))
                       .first(comm_.rank());
    std::vector<std::vector<Count>> given(comm_.size());
    for (const Count column : spare_columns) given[takers.owner(number++)].push_back(column);
    auto row = spare_rows.begin();
    for (const std::vector<Count>& part : comm_.all_to_all(std::move(given))) {
      for (const Count column : part) result[*row++] = column;
    }
    return result;
  }

  HostCommunicator& comm_;
  const Partition& owners_;
  const HostCsr<double>& sizes_;
  const std::vector<Count>& halo_;
  ColumnCopies copies_;
  Index rows_;
  WeightedGraph costs_;         ///< From the rows to their columns.
  HostCsr<Index> by_column_;    ///< The costs again, made for the first search.
  WeightedGraph slacks_;        ///< The graph of a search.
  std::vector<Count> prices_;   ///< Those of the ghosts may be too low.
  std::vector<Edge> held_;      ///< Each row's column, or the one that it has bid for.
  std::vector<Place> holders_;  ///< Of the own columns.
  std::vector<Index> waiting_;  ///< The free rows that may still be matched.
  std::vector<std::vector<Bid>> mail_;
};

}  // namespace

Matching match_by_auction(HostCommunicator& comm, const Partition& owners,
                          const HostCsr<double>& sizes, const std::vector<Count>& halo) {
  return Auction(comm, owners, sizes, halo).run();
}

}  // namespace strake::detail
