#pragma once

#include <strake/report.hpp>

#include <vector>

#include "kernels/device_clock.hpp"

namespace strake::detail {

/// Divides the time of multigrid's set-up among the phases of the report.
class PhaseTimer {
 public:
  using Seconds = Report::Multigrid::Seconds;

  explicit PhaseTimer(Device& device) : clock_(device) {}

  /// Gives one phase the work that has been enqueued since the last call.
  void charge(double Seconds::*phase) {
    clock_.end_stretch();
    phases_.push_back(phase);
  }

  /// Waits for the device.
  void add_to(Seconds& seconds) const {
    const std::vector<double> stretches = clock_.seconds();
    for (std::size_t k = 0; k < phases_.size(); ++k) seconds.*phases_[k] += stretches[k];
  }

 private:
  DeviceClock clock_;
  std::vector<double Seconds::*> phases_;
};

}  // namespace strake::detail
