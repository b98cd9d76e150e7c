#include "dist/matrix/halo.hpp"
#include "tests/support/dist_matrices.hpp"

namespace strake::test {
namespace {

constexpr Count kNodes = 40;

/// Every rank reads about half of the other ranks' nodes, so most nodes have several readers.
bool reads(int rank, Count node) { return (node / 2 + rank) % 2 == 0 || node % 7 == 0; }

/// Parameters: the columns, and the values at a node.
class HaloExchangeTest : public testing::TestWithParam<std::pair<int, int>> {
 protected:
  HaloExchangeTest() : halo_(runtime(), owners_, Buffer<Count>::from_host(device(), ghosts_)) {}

  static std::vector<Count> ghosts_of(const Partition& owners, int rank) {
    std::vector<Count> ghosts;
    for (Count node = 0; node < kNodes; ++node) {
      if (owners.owner(node) != rank && reads(rank, node)) ghosts.push_back(node);
    }
    return ghosts;
  }

  /// Columns, end to end, in which each value names its column, node and component.
  template <class Weight>
  [[nodiscard]] Column labels(const std::vector<Count>& nodes, Weight weight) const {
    Column values;
    for (Count j = 0; j < columns_; ++j) {
      for (const Count node : nodes) {
        for (int c = 0; c < node_size_; ++c)
          values.emplace_back(weight(node) * (1 + c + 10 * node + 1000 * j));
      }
    }
    return values;
  }
  [[nodiscard]] Column labels(const std::vector<Count>& nodes) const {
    return labels(nodes, [](Count) { return 1; });
  }
  [[nodiscard]] std::vector<Count> own_nodes() const {
    std::vector<Count> nodes(halo_.own());
    for (Index i = 0; i < halo_.own(); ++i) nodes[i] = owners_.first(comm().rank()) + i;
    return nodes;
  }
  [[nodiscard]] MultiVectorView<double> view(Buffer<double>& values) const {
    return {values.data(), columns_, values.size() / columns_};
  }

  int columns_ = GetParam().first;
  int node_size_ = GetParam().second;
  Partition owners_ = Partition::even(kNodes, comm().size());
  std::vector<Count> ghosts_ = ghosts_of(owners_, comm().rank());
  Halo halo_;
};
INSTANTIATE_TEST_SUITE_P(Shapes, HaloExchangeTest,
                         testing::Values(std::pair(1, 1), std::pair(3, 1), std::pair(2, 3)));

TEST_P(HaloExchangeTest, BringsTheOwnersValues) {
  Buffer<double> x = upload<double>(labels(own_nodes()));
  Buffer<double> ghosts(device(), std::ssize(labels(ghosts_)));
  HaloExchange<double> exchange(halo_, columns_, node_size_);
  comm().check_errors();
  exchange.start(view(x));
  exchange.finish(view(ghosts));
  EXPECT_EQ(download(ghosts), labels(ghosts_));
}

TEST_P(HaloExchangeTest, AddsEveryReadersGhostBackToItsOwner) {
  Buffer<double> y = upload<double>(labels(own_nodes()));
  Buffer<double> ghosts = upload<double>(labels(ghosts_));
  HaloExchange<double> exchange(halo_, columns_, node_size_);
  comm().check_errors();
  exchange.add_back(view(ghosts), view(y));
  const auto copies = [&](Count node) {
    int count = 0;
    for (int rank = 0; rank < comm().size(); ++rank)
      count += rank == owners_.owner(node) || reads(rank, node) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(download(y), labels(own_nodes(), copies));
}

TEST_P(HaloExchangeTest, NeverAllocatesAfterItIsMade) {
  Buffer<double> x = upload<double>(labels(own_nodes()));
  Buffer<double> ghosts(device(), std::ssize(labels(ghosts_)));
  HaloExchange<double> exchange(halo_, columns_, node_size_);
  comm().check_errors();
  const Count allocations = device().counters().allocations;
  exchange.start(view(x));
  exchange.finish(view(ghosts));
  exchange.add_back(view(ghosts), view(x));
  device().wait();
  EXPECT_EQ(device().counters().allocations, allocations);
}

TEST_P(HaloExchangeTest, RefusesAnotherNumberOfColumns) {
  HaloExchange<double> exchange(halo_, columns_, node_size_);
  EXPECT_CONTAINS(error_of([&] { exchange.start({nullptr, columns_ + 1, 0}); }), "not reserved");
}

}  // namespace
}  // namespace strake::test
