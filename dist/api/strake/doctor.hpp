#pragma once

#include <mpi.h>
#include <strake/options.hpp>

#include <string>

namespace strake {

/// What `strake doctor --json` prints: each rank's host, cores and GPU, the libraries, a test of
/// each transport, and advice. Reads the options that a Context does. `verifies` stands for
/// --verify.
std::string doctor_json(MPI_Comm communicator, const Options& options = {}, bool verifies = false);

}  // namespace strake
