#pragma once

#include <strake/options.hpp>

#include <memory>
#include <string>
#include <vector>

#include "core/communicator.hpp"
#include "dist/runtime/host_communicator.hpp"
#include "kernels/cuda/gpus.hpp"

namespace strake::detail {

/// The state behind a Context: the ranks, this rank's device, and the transport between devices.
class Runtime {
 public:
  Runtime(MPI_Comm communicator, const Options& options);
  /// Local. A runtime of this rank alone, on the same device, in which a subdomain is solved.
  [[nodiscard]] std::unique_ptr<Runtime> serial() const;

  /// Runs the body of a public collective function, after checking that all ranks are making the
  /// same `call`.
  template <class Body>
  auto enter(const std::string& call, Body body) {
    return comm_.collectively([&] {
      device_->make_current();
      comm_.require_same(call, "the call");
      return body();
    });
  }

  HostCommunicator& comm() { return comm_; }
  Device& device() { return *device_; }
  /// The device for arrays in host memory. It is device() itself unless that is a GPU.
  Device& host() { return host_ ? *host_ : *device_; }
  Communicator& communicator() { return *communicator_; }

  /// The options, with `device` and `transport` set to what was chosen.
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  void* callers_stream = nullptr;  ///< A cudaStream_t.

 private:
  Runtime(Options options, std::shared_ptr<Device> device, std::shared_ptr<Device> host);

  int choose_gpu(HostCommunicator& host, const cuda::GpuSurvey& gpus);
  /// These two return whether any two ranks share a GPU.
  bool open_device(HostCommunicator& host);
  bool open_gpu(HostCommunicator& host, int ordinal);

  void open_transport(bool gpu_is_shared);
  /// Where the MPI transport stages its messages, once an exchange through there has worked.
  std::optional<Placement> proven_staging();

  Options options_;
  std::vector<std::string> warnings_;
  HostCommunicator comm_;
  std::shared_ptr<Device> device_;
  std::shared_ptr<Device> host_;
  std::unique_ptr<Communicator> communicator_;
};

}  // namespace strake::detail
