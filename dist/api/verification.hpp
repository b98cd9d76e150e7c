#pragma once

#include <mpi.h>
#include <nlohmann/json.hpp>
#include <strake/options.hpp>

#include <vector>

#include "dist/runtime/findings.hpp"

namespace strake::detail {

/// Collective. Solves model problems over the transport that `options` names, compares them with
/// one rank's, and times a step of weak scaling. What is wrong goes to `advice`.
nlohmann::ordered_json verify_transport(MPI_Comm communicator, const Options& options,
                                        std::vector<Advice>& advice);

}  // namespace strake::detail
