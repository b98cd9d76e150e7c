// The commands, and the flags of each.
#pragma once

#include <CLI/CLI.hpp>

#include "arguments.hpp"

namespace strake::cli {

/// "--max-iterations" for "max_iterations".
std::string flag_for(std::string name);

/// Parsing then fills in `arguments`.
void add_commands(CLI::App& app, Arguments& arguments);

}  // namespace strake::cli
