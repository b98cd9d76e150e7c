/// @file
/// Small files. Every call is local, and needs no MPI.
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

enum class Output { matrix, vectors, history, checkpoint, picture };
enum class FileFormat { matrix_market, petsc, csv, tsv, svg, png, checkpoint };

/// The format that the name's ending asks for, before any .gz. Refuses an ending that promises a
/// format in which that output is not written.
FileFormat format_for(Output output, const std::string& path);

/// Writes the text of a Matrix Market array, such as a server sends, as Vectors::write would.
void write_array(const std::string& path, std::string_view text);

/// Whether more follows the first matrix or vector in a file, such as a right-hand side.
bool holds_several_objects(const std::string& path);
/// Those of a Matrix Market file, as Matrix::write takes them.
std::string read_comments(const std::string& path);

/// What a monitor saw of the report's solve, as a table.
std::string history_csv(std::span<const Progress> history, const Report& report);
/// The same as a plot, with a line for each right-hand side and a rule before each attempt.
std::string history_svg(std::span<const Progress> history, const Report& report);

}  // namespace strake
