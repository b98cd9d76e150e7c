// Small files. Every call is local, and needs no MPI.
#pragma once

#include <strake/options.hpp>
#include <strake/report.hpp>

#include <span>
#include <string>
#include <string_view>

namespace strake {

/// From a JSON object.
Options read_options(const std::string& path);

/// Whole or not at all, and gzipped if the name ends in .gz.
void write_file(const std::string& path, std::string_view text);
/// Throws now what write_file is sure to throw later, and touches no file.
void check_writable(const std::string& path);

/// What a monitor saw of the report's solve, as a table.
std::string history_csv(std::span<const Progress> history, const Report& report);
/// The same as a plot, with a line for each right-hand side and a rule before each attempt.
std::string history_svg(std::span<const Progress> history, const Report& report);

}  // namespace strake
