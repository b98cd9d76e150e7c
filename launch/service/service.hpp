// The commands of the resident service; docs/service.md is its manual.
#pragma once

#include "commands.hpp"

namespace strake::cli {

ExitStatus run_serve(const Job& job);
/// Any command with --server. It starts neither MPI nor CUDA.
ExitStatus run_client(const Arguments& arguments, Printer& printer);

}  // namespace strake::cli
