// A peer that comes after the deadline finds no dead memory to read or write.
#include <array>
#include <numeric>

#include "dist/runtime/transports.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

class LatePeer : public testing::Test {
 protected:
  /// Making the team has the same short deadline, so on a busy host it takes several tries.
  void SetUp() override {
    if (team().size() == 1) GTEST_SKIP() << "one rank has no peer";
    for (bool has_failed = true; has_failed;) {
      MpiHandle parent;
      team().duplicate_into(parent);
      team().agree();
      has_failed =
          team().any(error_of([&] { impatient.emplace(parent.get(), 0.5); }) != "no error");
      if (has_failed) *parent.place() = MPI_COMM_NULL;
    }
  }

  /// Gives the first rank's MPI the time to take in what the others have sent.
  static void let_messages_arrive() {
    for (int round = 0; round < 20; ++round) team().agree();
  }

  /// Whether the stack below the caller's frame stays as it is while body() runs below it.
  template <class Body>
  [[gnu::noinline]] static bool keeps_stack(Body body) {
    std::array<volatile char, 1U << 15U> stack;
    for (volatile char& byte : stack) byte = 1;
    body();
    return std::all_of(stack.begin(), stack.end(), [](char byte) { return byte == 1; });
  }

  std::optional<Team> impatient;
  bool is_first = team().rank() == 0;
};

TEST_F(LatePeer, WritesNothingIntoTheStack) {
  const auto sum = [&] { return error_of([&] { return impatient->sum(5); }); };
  if (is_first) {
    EXPECT_CONTAINS(sum(), "communication: rank 0 waited");
  }
  EXPECT_TRUE(keeps_stack([&] {
    team().agree();
    if (!is_first) sum();
    let_messages_arrive();
  }));
}

TEST_F(LatePeer, FindsTheBuffersOfAHaloAndASumUntouchedByOthers) {
  if (device().backend() != Backend::cpu) GTEST_SKIP() << "a GPU's messages are staged";
  constexpr Index kCount = 4099;  // No idle block of the pool has that size.
  const auto filled = [](double value) {
    return Buffer<double>::from_host(device(), std::vector(kCount, value));
  };
  std::unique_ptr<Communicator> transport;
  const auto open = [&] { transport = open_mpi_transport(*impatient, device(), {}); };
  while (team().any(error_of(open) != "no error")) {
    transport.reset();
    SetUp();
  }
  Routes routes;
  if (team().rank() < 2)
    routes = {{{1 - team().rank(), 0, kCount}}, {{1 - team().rank(), 0, kCount}}};
  const auto talk = [&] {
    const Buffer<double> outgoing = filled(1);
    Buffer<double> incoming = filled(0);
    Buffer<double> sums = filled(1);
    const auto exchange =
        transport->connect(routes, sizeof(double), outgoing.data(), incoming.data());
    transport->start_sum(sums.data(), 8);
    exchange->start();
    exchange->finish();
    if (team().rank() == 1) {
      EXPECT_EQ(incoming.to_host(), std::vector(kCount, 1.0));
    }
    transport->finish_sum();
  };
  if (is_first) {
    EXPECT_CONTAINS(error_of(talk), "communication: rank 0 waited");
  }
  const std::array successors{filled(7), filled(7), filled(7)};
  team().agree();
  if (!is_first) error_of(talk);
  let_messages_arrive();
  for (const Buffer<double>& successor : successors)
    EXPECT_EQ(successor.to_host(), std::vector(kCount, 7.0));
}

TEST(Team, DealsAndBroadcastsMessagesOfSeveralPieces) {
  const auto message = [](int from, int to) {
    std::vector<int> values(200'000 * (1 + from) + 100'001 * to);
    std::iota(values.begin(), values.end(), 7 * from + to);
    return values;
  };
  std::vector<std::vector<int>> outgoing(team().size());
  for (int to = 0; to < team().size(); ++to) outgoing[to] = message(team().rank(), to);
  const auto incoming = team().deal(std::move(outgoing));
  for (int from = 0; from < team().size(); ++from)
    EXPECT_TRUE(incoming[from] == message(from, team().rank()));
  const std::string text = std::string(2'500'000, 'a') + "end";
  EXPECT_TRUE(team().broadcast(team().rank() == 0 ? text : "") == text);
}

}  // namespace
}  // namespace strake::test
