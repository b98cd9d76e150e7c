// Reads Matrix Market files. A record is a line of data.
#pragma once

#include <memory>

#include "core/io/piece_reader.hpp"

namespace strake::detail {

/// Leaves the reader at the first line of data. Returns nothing if there is no banner.
std::optional<Header> read_market_header(LineReader& reader);

/// The comments in the rest of the file, each as a line that starts with '%'.
std::string read_market_comments(LineReader& reader);

/// `records_before` is the number of records before the reader's position.
template <class T>
std::unique_ptr<PieceReader<T>> open_market(LineReader& reader, const Header& header,
                                            Count records_before);

/// Skips the rest of the reader's lines, and counts those that hold data.
Count count_records(LineReader& reader);

/// Throws if the file, which ended at `last_line`, had too few records.
void check_complete(const FileName& path, const Header& header, Count records, Count last_line);

}  // namespace strake::detail
