#pragma once

#include <strake/report.hpp>

#include <utility>

#include "kernels/device.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail {

/// Divides the time of multigrid's set-up among the phases of the report.
class PhaseTimer {
 public:
  using Seconds = Report::Multigrid::Seconds;

  PhaseTimer(Device& device, Seconds& seconds) : device_(device), seconds_(seconds) {}

  /// Waits for the device, and adds the time since the last call to one phase.
  void charge(double Seconds::*phase) {
    device_.wait();
    seconds_.*phase += std::exchange(clock_, {}).seconds();
  }

 private:
  Device& device_;
  Seconds& seconds_;
  Stopwatch clock_;
};

}  // namespace strake::detail
