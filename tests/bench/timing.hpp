#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "tests/bench/bench.hpp"

namespace strake::bench {

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Returns the median, after a warm-up, of the slowest rank's time for the work that `enqueue`
/// puts on `device`. The cache is emptied before each repeat.
double time_kernels(HostCommunicator& comm, Device& device, int repeats,
                    const std::function<void()>& enqueue);

/// Times `work` by the host's clock, from an idle device to an idle device.
double time_on_host(Device& device, const std::function<void()>& work);

/// Returns the median of the results of `run`, after a warm-up.
double median_of_runs(int repeats, const std::function<double()>& run);

}  // namespace strake::bench
