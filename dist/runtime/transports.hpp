// Factories for the transports between several ranks. Opening one is collective, and the host
// communicator and the device must outlive it.
#pragma once

#include <memory>

#include "core/communicator.hpp"
#include "dist/runtime/host_communicator.hpp"
#include "kernels/device.hpp"

namespace strake::detail {

#ifdef STRAKE_WITH_NCCL
constexpr bool kNcclBuilt = true;
#else
constexpr bool kNcclBuilt = false;
#endif

/// The placement of the staging buffers through which MPI sends and receives a halo. If it is
/// empty, as on the CPU, MPI uses the halo's buffers directly.
using Staging = std::optional<Placement>;

bool mpi_takes_device_pointers();

/// No staging on the CPU. On a GPU, device memory if MPI is GPU-aware, and otherwise pinned memory.
Staging staging_for(const Device& device);

std::unique_ptr<Communicator> open_mpi_transport(HostCommunicator& comm, Device& device,
                                                 Staging staging);

// These two are defined only if kNcclBuilt. The versions are the one that Strake was built with and
// the one that is loaded.
std::pair<int, int> nccl_versions();
std::unique_ptr<Communicator> open_nccl_transport(HostCommunicator& comm, Device& device,
                                                  bool gpu_is_shared);

}  // namespace strake::detail
