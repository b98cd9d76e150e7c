#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "kernels/device.hpp"

namespace strake::detail {

/// The CPU back end, which runs work immediately on OpenMP threads. A recording keeps copies of the
/// kernels, as a CUDA graph does, so a step that would replay wrongly on a GPU does so here too.
class CpuDevice final : public Device {
 public:
  /// `capacity` is this rank's share of the host's memory. It is enforced here because Linux
  /// overcommits, and would kill the process rather than fail an allocation.
  CpuDevice(int threads, std::size_t capacity)
      : Device(Backend::cpu), threads_(threads), capacity_(capacity) {}
  ~CpuDevice() override { shrink_pool_to(0); }

  static CpuDevice& from(Device& device) { return static_cast<CpuDevice&>(device); }

  [[nodiscard]] int threads() const { return threads_; }

  template <class Work>
  void enqueue(Work work) {
    if (tape_ != nullptr) {
      tape_->emplace_back(std::move(work));
    } else {
      work();
    }
  }

  [[nodiscard]] std::string description() const override;
  void copy(void* to, const void* from, std::size_t bytes, Stream stream) override;
  void fill_bytes(void* memory, int byte, std::size_t bytes) override;
  void order(Stream /*leader*/, Stream /*follower*/) override {}

 private:
  [[nodiscard]] std::size_t free_bytes() const override {
    return capacity_ - counters().live_bytes;
  }
  void* acquire(std::size_t bytes, Placement placement) override;
  void deallocate(void* memory, std::size_t bytes, Placement placement) noexcept override;
  void drain(Stream /*stream*/) override {}
  Recording capture(const std::function<void()>& enqueue) override;

  void shrink_pool_to(std::size_t bytes);

  int threads_;
  std::size_t capacity_;
  std::multimap<std::size_t, void*> pool_;  ///< Idle blocks by size.
  std::size_t pooled_bytes_ = 0;
  std::vector<std::function<void()>>* tape_ = nullptr;
};

}  // namespace strake::detail
