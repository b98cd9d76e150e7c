#include "dist/runtime/link_test.hpp"

#include "kernels/drivers.hpp"
#include "kernels/stopwatch.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Times one call of `work` on the slowest rank, doubling the repeats until they take long enough.
/// The first call sets up the connections, so its time is discarded.
double seconds_for_each(Runtime& runtime, const std::function<void()>& work) {
  // 30 ms is far above the cost of starting and stopping a timing, and keeps the test short.
  constexpr double kMinSeconds = 0.03;
  const auto time = [&](int repeats) {
    runtime.comm().check_errors();
    const Stopwatch clock;
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    runtime.device().wait();
    return runtime.comm().max(clock.seconds());
  };
  time(1);
  for (int repeats = 1;; repeats *= 2) {
    if (const double seconds = time(repeats); seconds >= kMinSeconds) return seconds / repeats;
  }
}

/// Times a ring exchange of `count` doubles, and clears `is_right` if the wrong data arrives.
double time_ring(Runtime& runtime, Index count, bool& is_right) {
  Device& device = runtime.device();
  const int rank = runtime.comm().rank();
  const int ranks = runtime.comm().size();
  const int before = (rank + ranks - 1) % ranks;
  const auto message_of = [&](int sender) {
    Buffer<double> values(device, count);
    for_each(device, count,
             FillRandom<double>{static_cast<std::uint64_t>(sender), 0, values.data()});
    return values;
  };
  const Buffer<double> outgoing = message_of(rank);
  Buffer<double> incoming = message_of(rank);
  const auto exchange = runtime.communicator().connect(
      {.sends = {{(rank + 1) % ranks, 0, count}}, .receives = {{before, 0, count}}}, sizeof(double),
      outgoing.data(), incoming.data());
  const double seconds = seconds_for_each(runtime, [&] {
    exchange->start();
    exchange->finish();
  });
  is_right = is_right && incoming.to_host() == message_of(before).to_host();
  return seconds;
}

}  // namespace

LinkTest test_links(Runtime& runtime) {
  // A message of 8 MiB is long enough for bandwidth to dominate latency.
  constexpr Index kLongMessage = 1 << 20;
  HostCommunicator& comm = runtime.comm();
  auto total = Buffer<double>::from_host(runtime.device(), std::array{1.0});
  comm.check_errors();
  runtime.communicator().sum(total.data(), 1);
  bool is_right = total.to_host().front() == comm.size();
  total.zero();
  const double sum =
      seconds_for_each(runtime, [&] { runtime.communicator().sum(total.data(), 1); });
  const double latency = time_ring(runtime, 1, is_right);
  const double seconds = time_ring(runtime, kLongMessage, is_right);
  return {.sum_seconds = sum,
          .exchange_seconds = latency,
          .bytes_per_second = kLongMessage * sizeof(double) / seconds,
          .is_right = !comm.any(!is_right)};
}

}  // namespace strake::detail
