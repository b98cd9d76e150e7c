#include <set>

#include "kernels/cpu/cpu_device.hpp"
#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"
#include "kernels/random.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/reductions.hpp"
#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

TEST(KernelDevice, RefusesAnAllocationPastTheBudgetAndStaysUsable) {
  const std::size_t live = device().counters().live_bytes;
  device().set_budget(live + 1000);
  {
    const Buffer<double> fits(device(), 100);
    EXPECT_CONTAINS(error_of([] { return Buffer<double>(device(), 26); }), "out_of_memory");
    EXPECT_EQ(Buffer<double>(device(), 25).size(), 25);
    EXPECT_EQ(device().counters().live_bytes, live + 800);
  }
  device().set_budget(kUnlimited);
  EXPECT_EQ(device().counters().live_bytes, live);
}

TEST(Device, RefusesAnAllocationLargerThanPhysicalMemory) {
  for (const Count size : {Count{1} << 44U, std::numeric_limits<Count>::max()}) {
    EXPECT_CONTAINS(error_of([&] { return Buffer<double>(device(), size); }), "out_of_memory");
  }
  EXPECT_EQ(download(upload<double>({1, 2})), Column({1, 2}));
}

// This test does not hold under memcheck, which keeps freed memory out of use.
TEST(Device, ReusesMemoryFromThePool) {
  const auto address = [] {
    return reinterpret_cast<std::uintptr_t>(Buffer<double>(device(), 123457).data());
  };
  const std::uintptr_t first = address();
  EXPECT_EQ(address(), first);
}

TEST(KernelDevice, RecordsWithoutRunningAndReplaysWithTheRecordedArguments) {
  const Buffer<double> x = upload<double>({1, 2, 3});
  Buffer<double> y = upload<double>({0, 0, 0});
  Axpy<double> kernel{2, x.data(), y.data()};
  const Recording replay = device().record([&] { for_each(device(), 3, kernel); });
  kernel.alpha = 100;
  EXPECT_EQ(download(y), Column({0, 0, 0}));
  replay();
  replay();
  EXPECT_EQ(download(y), Column({4, 8, 12}));
}

TEST(KernelDevice, RefusesToRecordAnAllocationOrAWait) {
  EXPECT_CONTAINS(error_of([] { device().record([] { const Buffer<double> late(device(), 1); }); }),
                  "allocate");
  EXPECT_CONTAINS(error_of([] { device().record([] { device().wait(); }); }), "wait");
  EXPECT_EQ(download(upload<double>({5})), Column({5}));
}

TEST(KernelDevice, ReadsTheStopFlagWhenAKernelRuns) {
  Buffer<int> stop_flag(device(), 1);
  Buffer<double> x = upload<double>({1});
  Buffer<double> total = upload<double>({0});
  const Recording replay = device().record([&] {
    const StopFlagScope scope(device(), stop_flag.data());
    reduce(device(), 1, Dot<double>{x.data(), x.data()}, total.data());
    for_each(device(), 1, Scale<double>{3, x.data()});
  });
  stop_flag.zero();
  replay();
  device().fill_bytes(stop_flag.data(), 1, sizeof(int));
  replay();
  EXPECT_EQ(download(x), Column({3}));
  EXPECT_EQ(download(total), Column({1}));
}

TEST(KernelDevice, OrdersItsTwoStreams) {
  constexpr Count kSize = 100'000;
  Buffer<double> x(device(), kSize);
  Buffer<double> y(device(), kSize);
  for_each(device(), kSize, Fill<double>{2, x.data()});
  device().order(Stream::main, Stream::side);
  device().copy(y.data(), x.data(), x.bytes(), Stream::side);
  device().order(Stream::side, Stream::main);
  EXPECT_EQ(reduce_to_host(device(), kSize, Dot<double>{x.data(), y.data()})[0], 4 * kSize);
}

TEST(KernelDevice, SumsToTheSameBitsOnAnyNumberOfThreads) {
  const auto sum_on = [](int threads) {
    CpuDevice cpu(threads, kUnlimited);
    Buffer<double> x(cpu, 100'003);
    for_each(cpu, x.size(), FillRandom<double>{7, 0, x.data()});
    return reduce_to_host(cpu, x.size(), Dot<double>{x.data(), x.data()})[0];
  };
  EXPECT_EQ(sum_on(1), sum_on(3));
}

TEST(KernelPrimitives, ScansCountsIntoOffsets) {
  auto counts = Buffer<Index>::from_host(device(), std::vector<Index>{3, 0, 2, -99});
  EXPECT_EQ(counts_to_offsets(device(), counts), 5);
  EXPECT_EQ(counts.to_host(), (std::vector<Index>{0, 3, 3, 5}));
}

TEST(KernelPrimitives, SortsKeysPast32Bits) {
  constexpr Count kFar = Count{1} << 40U;
  const auto keys = Buffer<Count>::from_host(device(), std::vector<Count>{kFar, 3, 0, kFar, 3});
  Buffer<Index> places(device(), keys.size());
  EXPECT_EQ(sorted_distinct(device(), keys, places.data()).to_host(),
            (std::vector<Count>{0, 3, kFar}));
  EXPECT_EQ(places.to_host(), (std::vector<Index>{2, 1, 0, 2, 1}));
}

TEST(KernelPrimitives, IndexesDistinctKeysFromDenseAndSparseRanges) {
  for (const Count range : {1, 31, 32, 33, 700, 1'000'000}) {
    std::vector<Count> keys(500);
    for (std::size_t i = 0; i < keys.size(); ++i)
      keys[i] = (Count{1} << 40U) + static_cast<Count>(splitmix64(i) % range);
    const std::set<Count> expected(keys.begin(), keys.end());
    Buffer<Index> places(device(), std::ssize(keys));
    const std::vector<Count> distinct =
        sorted_distinct(device(), Buffer<Count>::from_host(device(), keys), places.data())
            .to_host();
    EXPECT_EQ(distinct, std::vector(expected.begin(), expected.end())) << range;
    std::vector<Count> found;
    for (const Index place : places.to_host()) found.push_back(distinct.at(place));
    EXPECT_EQ(found, keys) << range;
  }
}

}  // namespace
}  // namespace strake::test
