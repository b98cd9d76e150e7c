#include "dist/runtime/link_test.hpp"

#include "kernels/drivers.hpp"
#include "kernels/stopwatch.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Doubles the repeats until they take long enough. The first run also makes the connections.
double seconds_for_each(Runtime& runtime, const std::function<void()>& work) {
  constexpr double kLongEnough = 0.03;
  const auto time = [&](int repeats) {
    runtime.comm().check_errors();
    const Stopwatch clock;
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    runtime.device().wait();
    return runtime.comm().max(clock.seconds());
  };
  time(1);
  for (int repeats = 1;; repeats *= 2) {
    if (const double seconds = time(repeats); seconds >= kLongEnough) return seconds / repeats;
  }
}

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
  const auto exchange =
      runtime.communicator().connect({{{(rank + 1) % ranks, 0, count}}, {{before, 0, count}}},
                                     sizeof(double), outgoing.data(), incoming.data());
  const double seconds = seconds_for_each(runtime, [&] {
    exchange->start();
    exchange->finish();
  });
  is_right = is_right && incoming.to_host() == message_of(before).to_host();
  return seconds;
}

}  // namespace

LinkTest test_links(Runtime& runtime) {
  constexpr Index kLong = 1 << 20;
  HostCommunicator& comm = runtime.comm();
  auto total = Buffer<double>::from_host(runtime.device(), std::array{1.0});
  comm.check_errors();
  runtime.communicator().sum(total.data(), 1);
  bool is_right = total.to_host().front() == comm.size();
  total.zero();
  const double sum =
      seconds_for_each(runtime, [&] { runtime.communicator().sum(total.data(), 1); });
  const double latency = time_ring(runtime, 1, is_right);
  const double seconds = time_ring(runtime, kLong, is_right);
  return {sum, latency, kLong * sizeof(double) / seconds, !comm.any(!is_right)};
}

}  // namespace strake::detail
