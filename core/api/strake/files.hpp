/// @file
/// Small files. Every call is local, and needs no MPI.
#pragma once

#include <strake/options.hpp>
#include <strake/report.hpp>

#include <optional>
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
enum class FileFormat { matrix_market, petsc, csv, tsv, svg, png, checkpoint, npy, npz };

/// What an input is read as, which chooses among the objects of a file that has several.
enum class Role { matrix, rhs, guess, vectors };

/// The file that an input's name stands for, as a.mat does for a.mat:A, or else the name itself.
std::string file_of(const std::string& name);
/// The input as Matrix Market, if its file's bytes alone would not give it: if the name chooses an
/// object, or is that of one of hypre's parts.
std::optional<std::string> text_in_place_of(const std::string& name, Role role);

/// The format that the name's ending asks for, before any .gz. Refuses an ending that promises a
/// format in which that output is not written.
FileFormat format_for(Output output, const std::string& path);

/// Writes the text of a Matrix Market array, such as a server sends, as Vectors::write would.
void write_array(const std::string& path, std::string_view text);

/// Whether a file has more than one matrix or vector, such as a right-hand side after its matrix.
bool holds_several_objects(const std::string& path);
/// Those of a Matrix Market file, as Matrix::write takes them.
std::string read_comments(const std::string& path);

/// What a monitor saw of the report's solve, as a table.
std::string history_csv(std::span<const Progress> history, const Report& report);
/// The same as a plot, with a line for each right-hand side and a rule before each attempt.
std::string history_svg(std::span<const Progress> history, const Report& report);

}  // namespace strake
