// The NCCL transport. Its sums and halo exchanges run in stream order, so they can be captured in a
// CUDA graph.
#include <fmt/core.h>

#include <thread>
#include <utility>

#include "dist/runtime/nccl_start.hpp"
#include "dist/runtime/transports.hpp"
#include "kernels/cuda/cuda_device.hpp"

namespace strake::detail {
namespace {

class NcclTransport final : public Communicator {
 public:
  NcclTransport(HostCommunicator& comm, Device& device, bool gpu_is_shared)
      : comm_(comm),
        device_(cuda::CudaDevice::from(device)),
        nccl_(start_nccl(comm, gpu_is_shared)) {
    device_.set_watchdog([this](double waited) { watch(waited); });
  }

  ~NcclTransport() override {
    device_.set_watchdog(nullptr);
    if (aborter_.joinable()) {
      aborter_.join();
    } else if (comm_.has_lost_peer()) {
      ncclCommAbort(nccl_);  // Destroying it would wait for the host's other ranks.
    } else {
      ncclCommDestroy(nccl_);
    }
  }

  [[nodiscard]] int size() const override { return comm_.size(); }
  [[nodiscard]] bool is_recordable() const override { return true; }
  bool any(bool flag) override { return comm_.any(flag); }

  void sum(double* values, int count) override {
    check(ncclAllReduce(values, values, count, ncclDouble, ncclSum, usable(), device_.stream()));
  }

  void start_sum(double* values, int count) override {
    device_.order(Stream::main, Stream::side);
    check(ncclAllReduce(values, values, count, ncclDouble, ncclSum, usable(),
                        device_.stream(Stream::side)));
  }
  void finish_sum() override { device_.order(Stream::side, Stream::main); }

  std::unique_ptr<Exchange> connect(const Routes& routes, std::size_t element_bytes,
                                    const void* outgoing, void* incoming) override {
    return std::make_unique<NcclExchange>(*this, routes, element_bytes, outgoing, incoming);
  }

 private:
  /// Runs on the side stream. finish() joins that stream before the next sum, so NCCL's calls have
  /// the same order on every rank.
  class NcclExchange final : public Exchange {
   public:
    NcclExchange(NcclTransport& transport, Routes given, std::size_t element_bytes,
                 const void* outgoing, void* incoming)
        : Exchange(std::move(given)),
          transport_(transport),
          bytes_(element_bytes),
          outgoing_(static_cast<const std::byte*>(outgoing)),
          incoming_(static_cast<std::byte*>(incoming)) {}

    void start() override {
      ncclComm_t nccl = transport_.usable();
      cudaStream_t side = transport_.device_.stream(Stream::side);
      transport_.device_.order(Stream::main, Stream::side);
      transport_.check(ncclGroupStart());
      for (const Message& message : routes().receives) {
        transport_.check(ncclRecv(incoming_ + message.first * bytes_, message.count * bytes_,
                                  ncclChar, message.rank, nccl, side));
      }
      for (const Message& message : routes().sends) {
        transport_.check(ncclSend(outgoing_ + message.first * bytes_, message.count * bytes_,
                                  ncclChar, message.rank, nccl, side));
      }
      transport_.check(ncclGroupEnd());
    }
    void finish() override { transport_.device_.order(Stream::side, Stream::main); }

   private:
    NcclTransport& transport_;
    std::size_t bytes_;
    const std::byte* outgoing_;
    std::byte* incoming_;
  };

  void check(ncclResult_t status) {
    if (status == ncclSuccess) return;
    comm_.give_up(fmt::format("NCCL failed on rank {}: {}; the transport mpi does without it",
                              comm_.rank(), describe(status)));
  }

  /// Throws after a failure, since aborting frees the communicator.
  ncclComm_t usable() {
    if (comm_.has_lost_peer()) comm_.check_deadline(0);
    return nccl_;
  }

  /// Called repeatedly while the host waits for the GPU. It aborts NCCL on an error or a timeout.
  void watch(double waited) {
    try {
      ncclResult_t status = ncclSuccess;
      check(ncclCommGetAsyncError(usable(), &status));
      check(status);
      comm_.progress();
      comm_.check_deadline(waited);
    } catch (const Error& error) {
      // Aborting releases the spinning kernels at once, but the call may block while a CUDA graph
      // is alive, so it gets a thread of its own.
      if (!aborter_.joinable()) aborter_ = std::thread(ncclCommAbort, nccl_);
      comm_.give_up(error.what());
    }
  }

  HostCommunicator& comm_;
  cuda::CudaDevice& device_;
  ncclComm_t nccl_;
  std::thread aborter_;
};

}  // namespace

std::pair<int, int> nccl_versions() {
  int loaded = 0;
  ncclGetVersion(&loaded);
  return {NCCL_VERSION_CODE, loaded};
}

std::unique_ptr<Communicator> open_nccl_transport(HostCommunicator& comm, Device& device,
                                                  bool gpu_is_shared) {
  return std::make_unique<NcclTransport>(comm, device, gpu_is_shared);
}

}  // namespace strake::detail
