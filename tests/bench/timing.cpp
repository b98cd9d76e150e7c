#include "tests/bench/timing.hpp"

#include "kernels/drivers.hpp"
#include "kernels/stopwatch.hpp"
#include "kernels/vector/reductions.hpp"
#include "tests/bench/gpu_peers.hpp"

namespace strake::bench {

double median_of_runs(int repeats, const std::function<double()>& run) {
  run();
  std::vector<double> seconds(repeats);
  std::generate(seconds.begin(), seconds.end(), run);
  return median(seconds);
}

double time_on_host(Device& device, const std::function<void()>& work) {
  device.wait();
  const Stopwatch clock;
  work();
  device.wait();
  return clock.seconds();
}

double time_kernels(HostCommunicator& comm, Device& device, int repeats,
                    const std::function<void()>& enqueue) {
  // The buffer is only read, since writing back dirty lines would slow the next kernel.
  constexpr Count kLargerThanCaches = Count{1} << 25U;
  Buffer<double> filler(device, kLargerThanCaches);
  Buffer<double> unused(device, 1);
  filler.zero();
  return median_of_runs(repeats, [&] {
    reduce(device, filler.size(), Dot<double>{filler.data(), filler.data()}, unused.data());
    comm.check_errors();
    if constexpr (cuda::kBuilt) {
      if (device.backend() == Backend::cuda) return comm.max(time_with_events(device, enqueue));
    }
    const Stopwatch clock;
    enqueue();
    return comm.max(clock.seconds());
  });
}

}  // namespace strake::bench
