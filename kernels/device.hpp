// The interface that the CPU and CUDA back ends share: memory, streams and recorded work.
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

/// Replays recorded work. On a GPU it launches a CUDA graph.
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

  /// Throws out_of_memory if the budget or the hardware is exhausted. Prefer Buffer to these two.
  void* allocate(std::size_t bytes, Placement placement);
  void release(void* memory, std::size_t bytes, Placement placement) noexcept;
  /// Counts memory that another library takes on this device, or gives back if `bytes` is negative.
  void note_foreign_bytes(std::ptrdiff_t bytes) noexcept;
  void set_budget(std::size_t bytes) { budget_ = bytes; }
  /// The bytes that can still be allocated, within both the budget and the hardware.
  [[nodiscard]] std::size_t available_bytes() const;
  /// Whether this device's kernels can use a caller's pointer, and whether the host can.
  [[nodiscard]] virtual bool can_reach(const void* /*memory*/) const { return true; }
  [[nodiscard]] virtual bool host_can_reach(const void* /*memory*/) const { return true; }
  /// Fills later allocations with NaN, so that tests catch reads of uninitialised memory.
  void poison_new_memory() { poison_ = true; }

  /// Enqueues a copy between device or pinned memory.
  virtual void copy(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
  virtual void fill_bytes(void* memory, int byte, std::size_t bytes) = 0;
  /// Copies to or from any host memory, after all earlier work, and waits.
  void transfer(void* to, const void* from, std::size_t bytes);
  /// The same from the device to the host, which is quicker for a few values.
  virtual void download(void* to, const void* from, std::size_t bytes) {
    transfer(to, from, bytes);
  }
  void wait(Stream stream = Stream::main);
  /// During a wait, `watchdog` is called repeatedly with the seconds elapsed. It may throw.
  void set_watchdog(std::function<void(double)> watchdog) { watchdog_ = std::move(watchdog); }
  /// Makes later work on `follower` wait for the work now on `leader`.
  virtual void order(Stream leader, Stream follower) = 0;
  /// follow() makes the main stream wait for a caller's stream, and lead() does the reverse. On a
  /// GPU the argument is a cudaStream_t.
  virtual void follow(void* /*callers_stream*/) {}
  virtual void lead(void* /*callers_stream*/) {}

  /// Records what `enqueue` enqueues, without running it. It may neither allocate nor wait.
  Recording record(const std::function<void()>& enqueue);

  /// A word in device memory, or null. Kernels enqueued now return at once if it is non-zero when
  /// they start, so the rest of a batch of iterations does nothing after convergence.
  [[nodiscard]] const int* stop_flag() const { return stop_flag_; }

  [[nodiscard]] const DeviceCounters& counters() const { return counters_; }
  void reset_peak() { counters_.peak_bytes = counters_.live_bytes; }

 protected:
  explicit Device(Backend backend) : backend_(backend) {}

  [[nodiscard]] const std::function<void(double)>& watchdog() const { return watchdog_; }

  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  /// Returns null if the hardware is out of memory.
  virtual void* acquire(std::size_t bytes, Placement placement) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, Placement placement) noexcept = 0;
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

/// Makes the kernels enqueued during its lifetime obey `stop_flag`. With null they always run.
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
