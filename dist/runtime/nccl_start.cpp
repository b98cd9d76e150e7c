#include "dist/runtime/nccl_start.hpp"

#include <atomic>
#include <cstdlib>
#include <future>
#include <random>
#include <thread>

#include "dist/runtime/scoped_variable.hpp"
#include "dist/runtime/trial.hpp"
#include "kernels/cuda/cuda_device.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

using namespace std::chrono_literals;

/// NCCL's calls block until the other ranks make theirs, which a failed rank never does. They
/// therefore run on a thread that can be abandoned, and that shares this with its owner.
class Trial {
 public:
  Trial(int gpu, int rank, int ranks, ncclUniqueId id)
      : gpu_(gpu), rank_(rank), ranks_(ranks), id_(id) {}

  /// Returns why it failed, or an empty string.
  std::string run() {
    try {
      cuda::check(cudaSetDevice(gpu_), "selecting the GPU");
      ncclComm_t made = nullptr;
      const ncclResult_t status = ncclCommInitRank(&made, ranks_, id_, rank_);
      if (status == ncclSuccess) nccl_ = made;
      check(status);
      exchange(made);
      return "";
    } catch (const std::exception& error) {
      if (is_abandoned_) abort();
      return error.what();
    }
  }

  ncclComm_t take() { return nccl_.exchange(nullptr); }
  /// The thread then makes no further call of NCCL's but abort().
  void abandon() { is_abandoned_ = true; }
  /// Also ends a call that is blocked, and the kernels that wait for other ranks.
  void abort() {
    if (ncclComm_t nccl = take()) ncclCommAbort(nccl);
  }

 private:
  void check(ncclResult_t status) const {
    if (status != ncclSuccess) fail(ErrorCode::unavailable, "{}", describe(status));
    if (is_abandoned_) fail(ErrorCode::unavailable, "another rank has failed");
  }

  /// After a failure, kernels may still be using the stream and the memory, so those are kept.
  void exchange(ncclComm_t nccl) const {
    constexpr const char* kDoing = "trying NCCL";
    const int before = (rank_ + ranks_ - 1) % ranks_;
    // The message that is sent, the place for the one that comes, and the term of a sum.
    std::vector<double> host = trial_message(rank_);
    host.resize(2 * kTrialLength + 1, 1);
    const std::size_t bytes = host.size() * sizeof(double);
    cudaStream_t stream = nullptr;
    double* sent = nullptr;
    cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), kDoing);
    cuda::check(cudaMalloc(&sent, bytes), kDoing);
    cuda::check(cudaMemcpyAsync(sent, host.data(), bytes, cudaMemcpyDefault, stream), kDoing);
    double* received = sent + kTrialLength;
    double* sum = received + kTrialLength;
    check(ncclAllReduce(sum, sum, 1, ncclDouble, ncclSum, nccl, stream));
    check(ncclGroupStart());
    ncclRecv(received, kTrialLength, ncclDouble, before, nccl, stream);
    ncclSend(sent, kTrialLength, ncclDouble, (rank_ + 1) % ranks_, nccl, stream);
    check(ncclGroupEnd());  // It reports the errors of the group's calls too.
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
      ncclResult_t status = ncclSuccess;
      check(ncclCommGetAsyncError(nccl, &status));
      std::this_thread::sleep_for(100us);
      check(status);
    }
    cuda::check(cudaMemcpyAsync(host.data(), sent, bytes, cudaMemcpyDefault, stream), kDoing);
    cuda::check(cudaStreamSynchronize(stream), kDoing);
    cudaFree(sent);
    cudaStreamDestroy(stream);
    if (host.back() != ranks_ ||
        !std::ranges::equal(std::span(host).subspan(kTrialLength, kTrialLength),
                            trial_message(before)))
      fail(ErrorCode::unavailable, "a first exchange gave wrong numbers");
  }

  int gpu_;
  int rank_;
  int ranks_;
  ncclUniqueId id_;
  std::atomic<ncclComm_t> nccl_ = nullptr;
  std::atomic<bool> is_abandoned_ = false;
};

[[noreturn]] void refuse(std::string_view why) {
  fail(ErrorCode::unavailable, "NCCL does not work here: {}", why);
}

}  // namespace

std::string describe(ncclResult_t status) {
  const std::string_view last = ncclGetLastError(nullptr);
  return fmt::format("{}{}{}", ncclGetErrorString(status), last.empty() ? "" : "; ", last);
}

ncclComm_t start_nccl(HostCommunicator& comm, bool gpu_is_shared) {
  // With GPUDirect RDMA, buffers that NCCL has registered for a graph can hang its replay; see
  // NCCL's issues 2389 and 2390. NCCL reads this at its first capture, so it must stay set.
  setenv("NCCL_GRAPH_REGISTER", "0", 0);
  // NCCL refuses two ranks on one GPU unless each seems to be on a host of its own.
  std::optional<ScopedVariable> own_host;
  if (std::random_device random; gpu_is_shared)
    own_host.emplace("NCCL_HOSTID", fmt::format("strake-{:x}-{:x}", random(), random()));

  int gpu = 0;
  ncclUniqueId id{};
  comm.collectively([&] {
    cuda::check(cudaGetDevice(&gpu), "finding the GPU");
    const ncclResult_t status = comm.rank() == 0 ? ncclGetUniqueId(&id) : ncclSuccess;
    if (status != ncclSuccess) refuse(describe(status));
  });
  const auto trial = std::make_shared<Trial>(gpu, comm.rank(), comm.size(), comm.broadcast(id));
  std::packaged_task<std::string()> task([trial] { return trial->run(); });
  const std::shared_future<std::string> outcome = task.get_future();
  std::thread(std::move(task)).detach();
  const auto failure = watch_trial(comm, [&] {
    return outcome.wait_for(0s) == std::future_status::ready ? TrialState{true, outcome.get()}
                                                             : TrialState{};
  });
  if (!failure) return trial->take();

  trial->abandon();
  outcome.wait_for(1s);
  // Aborting can block too.
  std::packaged_task<void()> abort([trial] { trial->abort(); });
  const std::future<void> aborted = abort.get_future();
  std::thread(std::move(abort)).detach();
  aborted.wait_for(10s);
  return comm.collectively([&]() -> ncclComm_t { refuse(*failure); });
}

}  // namespace strake::detail
