#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <string>
#include <utility>

#include "kernels/scalar.hpp"

namespace strake::detail {

enum class Backend { cpu, cuda };

/// Kernels run on `main`; halos travel on `side`, so that the two overlap.
enum class Stream { main, side };

enum class Placement {
  pooled,    ///< Device memory from the pool.
  exported,  ///< Device memory that other processes can map, as GPU-aware MPI does.
  pinned,    ///< Host memory that the device copies to and from without blocking.
};

/// Replays recorded work.
using Recording = std::function<void()>;

struct DeviceCounters {
  Count allocations = 0;
  Count waits = 0;
  Count recordings = 0;
  std::size_t live_bytes = 0;
  std::size_t peak_bytes = 0;
};

/// One GPU, or one rank's share of the cores. Work is enqueued, and runs in order on its stream.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] virtual std::string description() const = 0;

  /// Makes it the calling thread's GPU, which a caller's code may have changed.
  virtual void make_current() {}

  /// Throws out_of_memory past the budget or the hardware. Use Buffer rather than these two.
  void* allocate(std::size_t bytes, Placement placement);
  void release(void* memory, std::size_t bytes, Placement placement) noexcept;
  void set_budget(std::size_t bytes) { budget_ = bytes; }
  /// What the budget and the hardware have left.
  [[nodiscard]] std::size_t available_bytes() const;
  /// Whether this device's kernels can use a caller's pointer, and whether the host can.
  [[nodiscard]] virtual bool can_reach(const void* /*memory*/) const { return true; }
  [[nodiscard]] virtual bool host_can_reach(const void* /*memory*/) const { return true; }
  /// Fills new memory with NaN, so that tests notice a read of what nothing wrote.
  void poison_new_memory() { poison_ = true; }

  /// Enqueues a copy between device or pinned memory.
  virtual void copy(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
  virtual void fill_bytes(void* memory, int byte, std::size_t bytes) = 0;
  /// Copies to or from any host memory, after all earlier work, and waits.
  void transfer(void* to, const void* from, std::size_t bytes);
  void wait(Stream stream = Stream::main);
  /// While a wait lasts, `watchdog` is called with its seconds so far, and may throw.
  void set_watchdog(std::function<void(double)> watchdog) { watchdog_ = std::move(watchdog); }
  /// Makes later work on `follower` wait for the work now on `leader`.
  virtual void order(Stream leader, Stream follower) = 0;
  /// The same between the main stream and a caller's own, which on a GPU is a cudaStream_t.
  virtual void follow(void* /*callers_stream*/) {}
  virtual void lead(void* /*callers_stream*/) {}

  /// Records what `enqueue` enqueues, without running it. It may neither allocate nor wait.
  Recording record(const std::function<void()>& enqueue);

  /// Kernels enqueued now return at once if this device word is non-zero when they start.
  [[nodiscard]] const int* stop_flag() const { return stop_flag_; }

  [[nodiscard]] const DeviceCounters& counters() const { return counters_; }
  void reset_peak() { counters_.peak_bytes = counters_.live_bytes; }

 protected:
  explicit Device(Backend backend) : backend_(backend) {}

  [[nodiscard]] const std::function<void(double)>& watchdog() const { return watchdog_; }

  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  /// Returns null when the hardware has no room.
  virtual void* acquire(std::size_t bytes, Placement placement) = 0;
  virtual void give_back(void* memory, std::size_t bytes, Placement placement) noexcept = 0;
  virtual void drain(Stream stream) = 0;
  virtual Recording capture(const std::function<void()>& enqueue) = 0;

 private:
  friend class StopFlagScope;

  Backend backend_;
  DeviceCounters counters_;
  std::size_t budget_ = std::numeric_limits<std::size_t>::max();
  std::function<void(double)> watchdog_;
  const int* stop_flag_ = nullptr;
  bool poison_ = false;
  bool recording_ = false;
};

/// Puts the kernels enqueued during its life behind a gate.
class StopFlagScope {
 public:
  StopFlagScope(Device& device, const int* stop_flag)
      : device_(device), outer_(std::exchange(device.stop_flag_, stop_flag)) {}
  StopFlagScope(const StopFlagScope&) = delete;
  StopFlagScope& operator=(const StopFlagScope&) = delete;
  ~StopFlagScope() { device_.stop_flag_ = outer_; }

 private:
  Device& device_;
  const int* outer_;
};

}  // namespace strake::detail
