// Tests the partitions, halo plans and shares of a host, which need no MPI.
#include "dist/matrix/halo_plan.hpp"
#include "dist/runtime/host_share.hpp"
#include "tests/support/world.hpp"

namespace strake::test {
namespace {

TEST(HostPartition, AnEvenPartitionRoundsTheSliceSizeUp) {
  EXPECT_EQ(Partition::even(10, 4), Partition({0, 3, 6, 9, 10}));
  EXPECT_EQ(Partition::even(5, 4), Partition({0, 2, 4, 5, 5}));
  EXPECT_EQ(Partition::even(0, 2), Partition({0, 0, 0}));
  constexpr Count kMost = std::numeric_limits<Count>::max();
  EXPECT_EQ(Partition::even(kMost, 2), Partition({0, kMost / 2 + 1, kMost}));
}

TEST(HostPartition, FindsOwnersPastEmptyRanks) {
  const Partition rows({0, 0, 7, 7, 12});
  EXPECT_EQ(rows.owner(0), 1);
  EXPECT_EQ(rows.owner(6), 1);
  EXPECT_EQ(rows.owner(7), 3);
}

TEST(HostHaloPlan, RoutesIndicesPast32Bits) {
  constexpr Count kSlice = 2'000'000'000;
  const Partition columns({0, kSlice, kSlice, 2 * kSlice, 3 * kSlice});
  const std::vector<Count> halo{5, kSlice - 1, 2 * kSlice, 2 * kSlice + 9};
  const Requests asked = halo_requests(halo, columns);
  EXPECT_EQ(asked, (Requests{{5, kSlice - 1}, {}, {}, {0, 9}}));
  EXPECT_EQ(messages_between(std::array{0, 2, 2, 2, 4}),
            (std::vector<Message>{{0, 0, 2}, {3, 2, 2}}));
}

TEST(HostShare, DividesCoresWithoutOversubscribing) {
  const CoreSet six(0b111111);
  EXPECT_EQ(fair_threads({six}, 0), 6);
  EXPECT_EQ(fair_threads({six, six, six}, 1), 2);
  EXPECT_EQ(fair_threads({six, six, six, six}, 1), 1);
  EXPECT_EQ(fair_threads(std::vector<CoreSet>(8, six), 7), 1);
  EXPECT_EQ(fair_threads({0b0001, 0b1110}, 1), 3);
  EXPECT_EQ(fair_threads({0x0f, 0xf0, 0x0f}, 0), 2);
}

TEST(HostShare, SpreadsSmallCommunicatorsOverTheGpus) {
  EXPECT_EQ(choose_local_gpu({3}, 0, 4), 3);
  EXPECT_EQ(choose_local_gpu({2, 3}, 0, 4), 2);
  EXPECT_EQ(choose_local_gpu({0, 8, 16, 24}, 2, 4), 2);
  EXPECT_EQ(choose_local_gpu({0, 0}, 1, 4), 1);  // Both inherited the batch script's local rank.
  EXPECT_EQ(choose_local_gpu({-1, -1, -1}, 2, 2), 0);
  EXPECT_EQ(choose_local_gpu({5}, 0, 1), 0);
}

TEST(HostShare, FindsTheSmallestMemoryLimitOfTheEnclosingCgroups) {
  const std::filesystem::path mount = make_scratch_folder();
  const auto set = [&](const std::string& file, const char* limit) {
    std::filesystem::create_directories((mount / file).parent_path());
    std::ofstream(mount / file) << limit << '\n';
  };
  const auto limit_of = [&](const char* groups) {
    std::istringstream membership(groups);
    return memory_limit_of(membership, mount);
  };
  set("job/memory.max", "5000");
  set("job/step/memory.max", "7000");
  set("job/step/task/memory.max", "max");
  set("memory/memory.limit_in_bytes", "3000");
  EXPECT_EQ(limit_of("0::/job/step/task\n"), 5000U);
  EXPECT_EQ(limit_of("5:cpu,cpuacct:/job\n4:memory:/not/mounted\n"), 3000U);
  EXPECT_EQ(limit_of("0::/other\n"), std::numeric_limits<std::size_t>::max());
  std::filesystem::remove_all(mount);
}

}  // namespace
}  // namespace strake::test
