#pragma once

#include <strake/context.hpp>
#include <strake/report.hpp>

#include <span>
#include <string>

namespace strake {

/// Writes what the first rank's monitor saw of one solve, whole or not at all: as a plot if the
/// name ends in .svg, and else as CSV.
void write_history(const Context& context, const std::string& path,
                   std::span<const Progress> history, const Report& report);

/// Throws now what writing a small file there is sure to throw later, and touches no file.
void check_writable(const Context& context, const std::string& path);

}  // namespace strake
