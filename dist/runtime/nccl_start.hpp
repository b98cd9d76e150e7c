#pragma once

#include <nccl.h>

#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {

/// Collective. Makes a communicator on the current GPU, which has passed a sum and an exchange.
/// Those also make NCCL connect, which some networks cannot do while a CUDA graph is captured.
/// Throws `unavailable` on every rank if it does not work.
ncclComm_t start_nccl(HostCommunicator& comm, bool gpu_is_shared);

/// The status in words, with NCCL's own last message.
std::string describe(ncclResult_t status);

}  // namespace strake::detail
