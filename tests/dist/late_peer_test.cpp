// Tests that a peer which arrives after a timeout neither reads nor writes freed memory.
#include <array>
#include <numeric>

#include "dist/runtime/transports.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

class LatePeer : public testing::Test {
 protected:
  /// Creating the host communicator has the same short timeout, so a busy host needs several tries.
  void SetUp() override {
    if (comm().size() == 1) GTEST_SKIP() << "one rank has no peer";
    for (bool has_failed = true; has_failed;) {
      MpiHandle parent;
      comm().duplicate_into(parent);
      comm().check_errors();
      has_failed =
          comm().any(error_of([&] { impatient.emplace(parent.get(), 0.5); }) != "no error");
      if (has_failed) *parent.place() = MPI_COMM_NULL;
    }
  }

  /// Gives the first rank's MPI the time to take in what the others have sent.
  static void let_messages_arrive() {
    for (int round = 0; round < 20; ++round) comm().check_errors();
  }

  /// Returns whether the stack below the caller's frame is unchanged after body() has run.
  template <class Body>
  [[gnu::noinline]] static bool keeps_stack(Body body) {
    std::array<volatile char, 1U << 15U> stack;
    for (volatile char& byte : stack) byte = 1;
    body();
    return std::all_of(stack.begin(), stack.end(), [](char byte) { return byte == 1; });
  }

  std::optional<HostCommunicator> impatient;
  bool is_first = comm().rank() == 0;
};

TEST_F(LatePeer, WritesNothingIntoTheStack) {
  const auto sum = [&] { return error_of([&] { return impatient->sum(5); }); };
  if (is_first) {
    EXPECT_CONTAINS(sum(), "communication: rank 0 waited");
  }
  EXPECT_TRUE(keeps_stack([&] {
    comm().check_errors();
    if (!is_first) sum();
    let_messages_arrive();
  }));
}

TEST_F(LatePeer, NeverSeesReusedHaloOrReductionBuffers) {
  if (device().backend() != Backend::cpu) GTEST_SKIP() << "a GPU's messages are staged";
  constexpr Index kCount = 4099;  // No idle block of the pool has that size.
  const auto filled = [](double value) {
    return Buffer<double>::from_host(device(), std::vector(kCount, value));
  };
  std::unique_ptr<Communicator> transport;
  const auto open = [&] { transport = open_mpi_transport(*impatient, device(), {}); };
  while (comm().any(error_of(open) != "no error")) {
    transport.reset();
    SetUp();
  }
  Routes routes;
  if (comm().rank() < 2)
    routes = {{{1 - comm().rank(), 0, kCount}}, {{1 - comm().rank(), 0, kCount}}};
  const auto talk = [&] {
    const Buffer<double> outgoing = filled(1);
    Buffer<double> incoming = filled(0);
    Buffer<double> sums = filled(1);
    const auto exchange =
        transport->connect(routes, sizeof(double), outgoing.data(), incoming.data());
    transport->start_sum(sums.data(), 8);
    exchange->start();
    exchange->finish();
    if (comm().rank() == 1) {
      EXPECT_EQ(incoming.to_host(), std::vector(kCount, 1.0));
    }
    transport->finish_sum();
  };
  if (is_first) {
    EXPECT_CONTAINS(error_of(talk), "communication: rank 0 waited");
  }
  const std::array successors{filled(7), filled(7), filled(7)};
  comm().check_errors();
  if (!is_first) error_of(talk);
  let_messages_arrive();
  for (const Buffer<double>& successor : successors)
    EXPECT_EQ(successor.to_host(), std::vector(kCount, 7.0));
}

TEST(Collectives, AllToAllDeliversMessagesOfSeveralChunks) {
  const auto message = [](int from, int to) {
    std::vector<int> values(200'000 * (1 + from) + 100'001 * to);
    std::iota(values.begin(), values.end(), 7 * from + to);
    return values;
  };
  std::vector<std::vector<int>> outgoing(comm().size());
  for (int to = 0; to < comm().size(); ++to) outgoing[to] = message(comm().rank(), to);
  const auto incoming = comm().all_to_all(std::move(outgoing));
  for (int from = 0; from < comm().size(); ++from)
    EXPECT_TRUE(incoming[from] == message(from, comm().rank()));
}

TEST(Collectives, BroadcastDeliversAMessageOfSeveralChunks) {
  const std::string text = std::string(2'500'000, 'a') + "end";
  EXPECT_TRUE(comm().broadcast(comm().rank() == 0 ? text : "") == text);
}

}  // namespace
}  // namespace strake::test
