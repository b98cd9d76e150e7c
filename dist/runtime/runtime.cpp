#include "dist/runtime/runtime.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "dist/options/table.hpp"
#include "dist/runtime/host_share.hpp"
#include "dist/runtime/transports.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cuda/drivers.hpp"
#include "kernels/cuda/gpus.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The ranks that share this rank's host.
HostCommunicator ranks_on_host(HostCommunicator& comm, const Options& options) {
  MpiHandle host;
  comm.split_by_host_into(host);
  try {
    return {host.get(), number_option(options, "peer_timeout")};
  } catch (...) {
    *host.place() = MPI_COMM_NULL;  // A pending request may still be duplicating it.
    throw;
  }
}

std::unique_ptr<Device> open_cpu(HostCommunicator& host) {
  const int fair = fair_threads(host.gather_all(allowed_cores()), host.rank());
  const int threads = std::getenv("OMP_NUM_THREADS") != nullptr ? omp_get_max_threads() : fair;
  return std::make_unique<CpuDevice>(threads, usable_memory_bytes() / host.size());
}

}  // namespace

Runtime::Runtime(MPI_Comm communicator, const Options& options)
    : options_(options), comm_(communicator, number_option(options, "peer_timeout")) {
  comm_.collectively([&] {
    comm_.require_same(options.get("device"), "the device");
    comm_.require_same(options.get("transport"), "the transport");
    comm_.require_same(options.get("mpi_buffers"), "the buffers of MPI");
    HostCommunicator host = ranks_on_host(comm_, options);
    open_transport(open_device(host));
    if (const auto limit = number_option(options, "memory_limit")) {
      device_->set_budget(static_cast<std::size_t>(*limit));
    }
  });
}

Runtime::Runtime(Options options, std::shared_ptr<Device> device, std::shared_ptr<Device> host)
    : options_(std::move(options)),
      comm_(MPI_COMM_SELF, std::nullopt),
      device_(std::move(device)),
      host_(std::move(host)),
      communicator_(std::make_unique<SerialCommunicator>()) {}

std::unique_ptr<Runtime> Runtime::serial() const {
  return std::unique_ptr<Runtime>(new Runtime(options_, device_, host_));
}

int Runtime::choose_gpu(HostCommunicator& host, const cuda::GpuSurvey& gpus) {
  // A later context defaults to the previous one's GPU, whatever its communicator or thread.
  static std::atomic<int> latest = -1;
  const bool has_callers_choice = comm_.any(gpus.current != 0);
  const int by_place =
      choose_local_gpu(host.gather_all(launchers_local_rank()), host.rank(), gpus.count);
  const int usual = has_callers_choice ? gpus.current : (latest >= 0 ? latest.load() : by_place);
  const auto ordinal = static_cast<int>(number_option(options_, "gpu").value_or(usual));
  if (ordinal >= gpus.count)
    fail(ErrorCode::unavailable, "there is no GPU {}: {} are visible, from 0", ordinal, gpus.count);
  return latest = ordinal;
}

bool Runtime::open_device(HostCommunicator& host) {
  const std::string asked = options_.get("device");
  const bool wants_nccl = options_.get("transport") == "nccl";
  if (wants_nccl && asked == "cpu") {
    fail(ErrorCode::invalid_argument, "the transport nccl needs the device cuda, not cpu");
  }
  cuda::GpuSurvey gpus{0, "this build has no CUDA back end"};
  if constexpr (cuda::kBuilt) {
    if (asked != "cpu") gpus = cuda::survey_gpus();
  }
  if (gpus.count == 0 && (asked == "cuda" || wants_nccl)) {
    fail(ErrorCode::unavailable, "{} needs a GPU, but {}",
         wants_nccl ? "the transport nccl" : "the device cuda", gpus.why_none);
  }
  if (!comm_.any(gpus.count == 0)) {
    const int ordinal = choose_gpu(host, gpus);
    comm_.check_errors();
    try {
      return comm_.collectively([&] { return open_gpu(host, ordinal); });
    } catch (const Error& error) {
      if (asked != "auto" || wants_nccl || error.code() != ErrorCode::unavailable) throw;
      warnings_.push_back(fmt::format("all ranks use the CPU, because {}", error.what()));
      host_.reset();
    }
  } else if (comm_.any(gpus.count > 0)) {
    warnings_.emplace_back("some ranks have no GPU, so all use the CPU");
  }
  device_ = open_cpu(host);
  options_.set("device", "cpu");
  return false;
}

bool Runtime::open_gpu([[maybe_unused]] HostCommunicator& host, [[maybe_unused]] int ordinal) {
  bool is_shared = false;
  if constexpr (cuda::kBuilt) {
    device_ = cuda::open_gpu(ordinal);
    const cuda::GpuIdentity mine = cuda::identify_gpu(ordinal);
    // The ranks on this host would not otherwise learn of a failure on another host.
    comm_.check_errors();
    const auto identities = host.gather_all(mine);
    is_shared = std::count(identities.begin(), identities.end(), mine) > 1;
    host_ = open_cpu(host);
  }
  options_.set("device", "cuda");
  return comm_.any(is_shared);
}

void Runtime::open_transport(bool gpu_is_shared) {
  const std::string asked = options_.get("transport");
  if (asked == "nccl" && !kNcclBuilt) {
    fail(ErrorCode::unavailable, "the transport nccl is not in this build");
  }
  const bool uses_nccl = asked == "nccl" || (asked == "auto" && kNcclBuilt && !gpu_is_shared &&
                                             device_->backend() == Backend::cuda);
  options_.set("transport", uses_nccl ? "nccl" : "mpi");
  if (gpu_is_shared) {
    warnings_.emplace_back(uses_nccl ? "ranks share a GPU, so NCCL joins them by sockets and they "
                                       "take turns on it: this is correct, but very slow"
                                     : "ranks share a GPU and take turns on it; one rank for each "
                                       "GPU is faster");
  }
  if (comm_.size() == 1) {
    communicator_ = std::make_unique<SerialCommunicator>();
    return;
  }
  if constexpr (kNcclBuilt) {
    try {
      if (uses_nccl) communicator_ = open_nccl_transport(comm_, *device_, gpu_is_shared);
    } catch (const Error& error) {
      if (asked == "nccl" || error.code() != ErrorCode::unavailable) throw;
      warnings_.push_back(fmt::format("the transport is mpi, because {}", error.what()));
      options_.set("transport", "mpi");
    }
  }
  if (!communicator_) communicator_ = open_mpi_transport(comm_, *device_, proven_staging());
}

std::optional<Placement> Runtime::proven_staging() {
  const std::string asked = options_.get("mpi_buffers");
  const bool has_gpu = device_->backend() == Backend::cuda;
  if (has_gpu &&
      (asked == "device" || (asked == "auto" && !comm_.any(!mpi_takes_device_pointers())))) {
    // MPI cannot map memory from CUDA's pools into other processes, so even a GPU-aware MPI needs a
    // staging copy.
    const auto failure = why_mpi_fails(comm_, device_.get());
    if (!failure) return Placement::exported;
    const std::string why = fmt::format("MPI does not work on device memory: {}", *failure);
    if (asked == "device") fail(ErrorCode::unavailable, "{}", why);
    warnings_.push_back("halos pass through the hosts, because " + why);
  }
  if (const auto failure = why_mpi_fails(comm_, nullptr))
    fail(ErrorCode::unavailable, "MPI does not work here: {}", *failure);
  return has_gpu ? Staging(Placement::pinned) : Staging();
}

}  // namespace strake::detail
