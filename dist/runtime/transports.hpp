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

/// Whether MPI says that it takes device pointers, and is one whose word can be trusted.
bool mpi_takes_device_pointers();

/// Collective. Tries one exchange in that GPU's memory, or in the host's if it is null.
std::optional<std::string> why_mpi_fails(HostCommunicator& comm, Device* gpu);

std::unique_ptr<Communicator> open_mpi_transport(HostCommunicator& comm, Device& device,
                                                 Staging staging);

// These two are defined only if kNcclBuilt. The versions are the one that Strake was built with and
// the one that is loaded. Opening throws `unavailable` on every rank if a first exchange fails.
std::pair<int, int> nccl_versions();
std::unique_ptr<Communicator> open_nccl_transport(HostCommunicator& comm, Device& device,
                                                  bool gpu_is_shared);

}  // namespace strake::detail
