#include "dist/runtime/trial.hpp"

#include <fmt/core.h>

#include <numeric>
#include <thread>

#include "kernels/stopwatch.hpp"

namespace strake::detail {

std::optional<std::string> watch_trial(HostCommunicator& comm,
                                       const std::function<TrialState()>& poll) {
  // NCCL takes some tens of seconds to start on thousands of GPUs.
  constexpr double kMostSeconds = 180;
  constexpr double kSecondsWithoutPause = 0.01;
  const double limit = std::min(kMostSeconds, comm.timeout_seconds().value_or(kMostSeconds));
  const Stopwatch clock;
  for (;;) {
    TrialState state = poll();
    if (!state.is_over && clock.seconds() > limit)
      state.failure = fmt::format("a first exchange did not end in {} s", limit);
    const Count own_failed = state.failure.empty() ? comm.size() : comm.rank();
    std::array<Count, 2> all{state.is_over ? 0 : 1, -own_failed};
    comm.max_each(all);
    if (const auto first = static_cast<int>(-all[1]); first < comm.size())
      return fmt::format("{} (on rank {})", comm.broadcast(comm.send(first, 0, state.failure)),
                         first);
    if (all[0] == 0) return {};
    if (clock.seconds() > kSecondsWithoutPause)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::vector<double> trial_message(int sender) {
  std::vector<double> values(kTrialLength);
  std::iota(values.begin(), values.end(), sender + 1.0);
  return values;
}

}  // namespace strake::detail
