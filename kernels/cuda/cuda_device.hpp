// The CUDA back end: one GPU with its two streams and its memory pool.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/device.hpp"

struct cublasContext;
struct cusolverDnContext;

namespace strake::detail::cuda {

/// Throws if a CUDA call failed.
void check(cudaError_t status, const char* doing);

/// A deleter for the handles of NVIDIA's libraries.
template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

/// Device memory for the per-block partial totals of a reduction. One is enough, since all kernels
/// run on the same stream.
struct ReductionScratch {
  /// The capacities: 2 MiB of partial totals, and a counter for each group. A reduction that would
  /// exceed either runs with fewer blocks, so they limit only its speed.
  static constexpr int kPartials = 1 << 18;
  static constexpr int kGroups = 1024;

  double* partials;
  unsigned* arrivals;  ///< One counter for each group, zero between kernels.
};

/// See kernels/cuda/vendor.hpp.
struct VendorHandles {
  std::shared_ptr<cublasContext> cublas;
  std::shared_ptr<cusolverDnContext> cusolver;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal);
  ~CudaDevice() override;

  static CudaDevice& from(Device& device) { return static_cast<CudaDevice&>(device); }

  [[nodiscard]] cudaStream_t stream(Stream which = Stream::main) const {
    return streams_[static_cast<std::size_t>(which)].get();
  }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] ReductionScratch scratch() const { return scratch_; }
  VendorHandles& handles() { return handles_; }
  /// Enqueues a kernel on the main stream. It must begin with await_predecessor().
  void launch(const void* kernel, dim3 grid, dim3 block, int shared_bytes, void** arguments);
  /// The most memory that the pool has ever reserved on the GPU, including fragmentation.
  [[nodiscard]] std::size_t peak_reserved_bytes() const;

  [[nodiscard]] std::string description() const override { return name_; }
  void make_current() override;
  [[nodiscard]] bool can_reach(const void* memory) const override;
  [[nodiscard]] bool host_can_reach(const void* memory) const override;
  void copy(void* to, const void* from, std::size_t bytes, Stream on) override;
  void download(void* to, const void* from, std::size_t bytes) override;
  void fill_bytes(void* memory, int byte, std::size_t bytes) override;
  void order(Stream leader, Stream follower) override;
  void follow(void* callers_stream) override;
  void lead(void* callers_stream) override;

 private:
  [[nodiscard]] std::size_t free_bytes() const override;
  void* acquire(std::size_t bytes, Placement placement) override;
  void deallocate(void* memory, std::size_t bytes, Placement placement) noexcept override;
  void drain(Stream which) override;
  Recording capture(const std::function<void()>& enqueue) override;
  void order(cudaStream_t leader, cudaStream_t follower);

  int ordinal_;
  std::string name_;
  int multiprocessors_ = 0;
  bool launches_early_ = false;  ///< Whether it uses programmatic dependent launch.
  std::array<Owned<cudaStream_t, cudaStreamDestroy>, 2> streams_;
  Owned<cudaEvent_t, cudaEventDestroy> event_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  Owned<void*, cudaFree> scratch_memory_;
  ReductionScratch scratch_{};
  Owned<void*, cudaFreeHost> download_page_;
  /// Kept for reuse, since pinning a page takes a millisecond.
  std::vector<Owned<void*, cudaFreeHost>> idle_pinned_pages_;
  VendorHandles handles_;
};

/// Succeeds if this build holds code that the current GPU can run, and describes that code.
cudaError_t probe_kernel_image(cudaFuncAttributes& attributes);

}  // namespace strake::detail::cuda
