// Splits a line of a table into its cells.
#pragma once

#include <string_view>
#include <vector>

namespace strake::detail {

/// The first of ';', a tab and ',' that the line has outside quotes and brackets, or else ' '.
char separator_of(std::string_view line);

/// The cells come without their quotes and outer blanks, and end where a comment starts. Where no
/// ';' or ',' separates them, each tab and each run of blanks does.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

}  // namespace strake::detail
