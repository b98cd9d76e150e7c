// What a command's paths must satisfy before it reads or writes anything. Every call is local.
#pragma once

#include <string>
#include <vector>

#include "arguments.hpp"
#include "printer.hpp"

namespace strake::cli {

/// Whether both lead to one plain file, through any links. Either may be yet to be made.
bool is_same_file(const std::string& path, const std::string& other);

/// The padded, the local and the nonlocal part.
std::vector<std::string> slice_paths(const std::string& prefix);

/// Refuses an output that cannot be written, whose name promises another format, or that would
/// spoil an input or another output. Keeps the printer off standard output if a result goes there.
void check_paths(const Arguments& arguments, Printer& printer);

}  // namespace strake::cli
