// The communicators for several ranks. Making one is collective; the team and the device must
// outlive it.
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

/// Where MPI reads and writes a halo: nowhere but in the vectors' own memory, which suits the CPU,
/// or in a copy with that placement.
using Staging = std::optional<Placement>;

bool mpi_takes_device_pointers();

/// Device pointers if the MPI library says that it takes them, else pinned memory.
Staging staging_for(const Device& device);

std::unique_ptr<Communicator> open_mpi_transport(HostCommunicator& comm, Device& device,
                                                 Staging staging);

// Defined only where kNcclBuilt.
/// That which it was built with, and that which is loaded.
std::pair<int, int> nccl_versions();
std::unique_ptr<Communicator> open_nccl_transport(HostCommunicator& comm, Device& device,
                                                  bool gpu_is_shared);

}  // namespace strake::detail
