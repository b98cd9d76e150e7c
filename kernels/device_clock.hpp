#pragma once

#include <memory>
#include <vector>

#include "kernels/device.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail {

/// Times consecutive stretches of a device's work, with no wait between them. The first stretch
/// begins with the clock.
class DeviceClock {
 public:
  explicit DeviceClock(Device& device) : device_(device) { end_stretch(); }

  /// Ends a stretch after the work that has been enqueued so far.
  void end_stretch();
  /// Waits for the device, and returns the seconds of each stretch.
  [[nodiscard]] std::vector<double> seconds() const;

 private:
  Device& device_;
  Stopwatch stopwatch_;
  std::vector<double> ends_;                   ///< On the CPU.
  std::vector<std::shared_ptr<void>> events_;  ///< On a GPU.
};

}  // namespace strake::detail
