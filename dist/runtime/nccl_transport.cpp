// The NCCL transport. Its sums and halo exchanges run in stream order, so they can be captured in a
// CUDA graph.
#include <nccl.h>

#include <cstdlib>
#include <random>
#include <thread>
#include <utility>

#include "dist/runtime/transports.hpp"
#include "kernels/cuda/cuda_device.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

void check_nccl(ncclResult_t status) {
  if (status == ncclSuccess) return;
  fail(ErrorCode::communication, "NCCL failed: {}; the transport mpi does without it. {}",
       ncclGetErrorString(status), ncclGetLastError(nullptr));
}

/// NCCL refuses two ranks on one GPU unless each seems to be on a host of its own.
void pose_as_separate_host() {
  std::random_device random;
  setenv("NCCL_HOSTID", fmt::format("strake-{:x}-{:x}", random(), random()).c_str(), 1);
}

class NcclTransport final : public Communicator {
 public:
  NcclTransport(HostCommunicator& comm, Device& device)
      : comm_(comm), device_(cuda::CudaDevice::from(device)) {
    ncclUniqueId id{};
    if (comm.rank() == 0) {
      const ncclResult_t status = ncclGetUniqueId(&id);
      if (status != ncclSuccess) {
        fail(ErrorCode::unavailable, "NCCL cannot start: {}; the transport mpi does without it",
             ncclGetErrorString(status));
      }
    }
    check_nccl(ncclCommInitRank(&nccl_, comm.size(), comm.broadcast(id), comm.rank()));
    device_.set_watchdog([this](double waited) { watch(waited); });
  }

  ~NcclTransport() override {
    device_.set_watchdog(nullptr);
    if (aborter_.joinable()) {
      aborter_.join();
    } else if (has_failed_ || comm_.has_lost_peer()) {
      ncclCommAbort(nccl_);  // Destroying it would wait for the host's other ranks.
    } else {
      ncclCommDestroy(nccl_);
    }
  }

  [[nodiscard]] int size() const override { return comm_.size(); }
  [[nodiscard]] bool is_recordable() const override { return true; }
  bool any(bool flag) override { return comm_.any(flag); }

  void sum(double* values, int count) override {
    check(ncclAllReduce(values, values, count, ncclDouble, ncclSum, nccl_, device_.stream()));
  }

  void start_sum(double* values, int count) override {
    device_.order(Stream::main, Stream::side);
    check(ncclAllReduce(values, values, count, ncclDouble, ncclSum, nccl_,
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
    NcclExchange(NcclTransport& transport, Routes routes, std::size_t element_bytes,
                 const void* outgoing, void* incoming)
        : transport_(transport),
          routes_(std::move(routes)),
          bytes_(element_bytes),
          outgoing_(static_cast<const std::byte*>(outgoing)),
          incoming_(static_cast<std::byte*>(incoming)) {}

    void start() override {
      cudaStream_t side = transport_.device_.stream(Stream::side);
      transport_.device_.order(Stream::main, Stream::side);
      transport_.check(ncclGroupStart());
      for (const Message& message : routes_.receives) {
        transport_.check(ncclRecv(incoming_ + message.first * bytes_, message.count * bytes_,
                                  ncclChar, message.rank, transport_.nccl_, side));
      }
      for (const Message& message : routes_.sends) {
        transport_.check(ncclSend(outgoing_ + message.first * bytes_, message.count * bytes_,
                                  ncclChar, message.rank, transport_.nccl_, side));
      }
      transport_.check(ncclGroupEnd());
    }
    void finish() override { transport_.device_.order(Stream::side, Stream::main); }

   private:
    NcclTransport& transport_;
    Routes routes_;
    std::size_t bytes_;
    const std::byte* outgoing_;
    std::byte* incoming_;
  };

  void check(ncclResult_t status) {
    has_failed_ = has_failed_ || status != ncclSuccess;
    check_nccl(status);
  }

  /// Called repeatedly while the host waits for the GPU. It aborts NCCL on an error or a timeout.
  void watch(double waited) {
    if (aborter_.joinable()) fail(ErrorCode::communication, "NCCL has lost a rank");
    try {
      ncclResult_t status = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(nccl_, &status));
      check_nccl(status);
      comm_.progress();
      comm_.check_deadline(waited);
    } catch (const Error&) {
      // Aborting releases the spinning kernels at once, but the call may block while a CUDA graph
      // is alive, so it gets a thread of its own.
      aborter_ = std::thread(ncclCommAbort, nccl_);
      throw;
    }
  }

  HostCommunicator& comm_;
  cuda::CudaDevice& device_;
  ncclComm_t nccl_ = nullptr;
  bool has_failed_ = false;
  std::thread aborter_;
};

}  // namespace

std::pair<int, int> nccl_versions() {
  int loaded = 0;
  check_nccl(ncclGetVersion(&loaded));
  return {NCCL_VERSION_CODE, loaded};
}

std::unique_ptr<Communicator> open_nccl_transport(HostCommunicator& comm, Device& device,
                                                  bool gpu_is_shared) {
  if (gpu_is_shared) pose_as_separate_host();
  return std::make_unique<NcclTransport>(comm, device);
}

}  // namespace strake::detail
