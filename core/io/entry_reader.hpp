#pragma once

#include <vector>

#include "core/formats/assembly.hpp"
#include "core/io/fields.hpp"
#include "core/io/header.hpp"

namespace strake::detail {

/// Parses lines of data, the "records", into entries; a symmetric file's come with their mirror
/// images.
template <class T>
class EntryReader {
 public:
  /// `records_before` is how many come before the reader's position.
  EntryReader(LineReader& reader, const Header& header, Count records_before);

  /// A bounded piece of the entries; empty at the end.
  std::vector<Entry<T>> next_piece();

  /// The records so far, with those before the start.
  [[nodiscard]] Count records() const { return records_; }

 private:
  void parse_record(Fields& fields, std::vector<Entry<T>>& entries);
  Count parse_index(Fields& fields, std::string_view what, Count size) const;
  void parse_value(Fields& fields, Count row, Count column, std::vector<Entry<T>>& entries) const;
  /// Moves an array's position on, down its stored columns.
  void advance(Count records);

  LineReader& reader_;
  Header header_;
  Count records_;
  Count row_ = 0;
  Count column_ = 0;
};

/// Skips the rest of the reader's lines, and counts those that hold data.
Count count_records(LineReader& reader);

/// Refuses a file that ended, at `last_line`, after too few records.
void check_complete(const std::string& path, const Header& header, Count records, Count last_line);

}  // namespace strake::detail
