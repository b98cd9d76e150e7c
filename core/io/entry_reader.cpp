#include "core/io/entry_reader.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

constexpr std::size_t kPieceEntries = std::size_t{1} << 18U;

Count first_stored_row(const Header& header, Count column) {
  if (header.symmetry == Symmetry::general) return 0;
  return header.symmetry == Symmetry::skew ? column + 1 : column;
}

std::string count_mismatch(const Header& header, const std::string& found) {
  if (header.layout == Layout::list) {
    return fmt::format("the matrix has {} rows, but the list has {} lines of numbers",
                       header.records, found);
  }
  return fmt::format("the header promises {} entries, but the file has {}", header.records, found);
}

}  // namespace

template <class T>
EntryReader<T>::EntryReader(LineReader& reader, const Header& header, Count records_before)
    : reader_(reader), header_(header), records_(records_before) {
  if (header_.layout != Layout::array) return;
  row_ = first_stored_row(header_, 0);
  advance(records_before);
}

template <class T>
void EntryReader<T>::advance(Count records) {
  if (records_ >= header_.records) return;
  row_ += records;
  while (row_ >= header_.rows) row_ += first_stored_row(header_, ++column_) - header_.rows;
}

template <class T>
std::vector<Entry<T>> EntryReader<T>::next_piece() {
  std::vector<Entry<T>> entries;
  std::string_view line;
  while (entries.size() < kPieceEntries && reader_.next(line)) {
    Fields fields(reader_, line);
    if (fields.at_end()) continue;
    if (records_ >= header_.records)
      reader_.refuse(count_mismatch(header_, fmt::format("{} or more", records_ + 1)));
    if (entries.empty()) entries.reserve(kPieceEntries + 1);
    parse_record(fields, entries);
    if (!fields.at_end()) {
      reader_.refuse(
          fmt::format("the line has more fields than {}: {}",
                      header_.layout == Layout::list ? "the first one" : "the banner calls for",
                      excerpt(fields.word())));
    }
  }
  return entries;
}

template <class T>
void EntryReader<T>::parse_record(Fields& fields, std::vector<Entry<T>>& entries) {
  const Count record = records_++;
  if (header_.layout == Layout::coordinate) {
    const Count row = parse_index(fields, "row index", header_.rows);
    const Count column =
        header_.has_one_index ? 0 : parse_index(fields, "column index", header_.columns);
    parse_value(fields, row, column, entries);
  } else if (header_.layout == Layout::array) {
    parse_value(fields, row_, column_, entries);
    advance(1);
  } else {
    for (Count column = 0; column < header_.columns; ++column) {
      parse_value(fields, record, column, entries);
    }
  }
}

template <class T>
Count EntryReader<T>::parse_index(Fields& fields, std::string_view what, Count size) const {
  const Count index = fields.whole(what);
  if (index < 1 || index > size) {
    reader_.refuse(fmt::format("the {} {} is outside 1 to {}{}", what, index, size,
                               index == 0 ? "; Matrix Market counts from 1" : ""));
  }
  return index - 1;
}

template <class T>
void EntryReader<T>::parse_value(Fields& fields, Count row, Count column,
                                 std::vector<Entry<T>>& entries) const {
  const double real = header_.field == Field::pattern ? 1 : fields.real("value");
  const double imaginary = header_.field == Field::complex ? fields.real("imaginary part") : 0;
  const T value = from_parts<T>(real, imaginary);
  if (!header_.holds(value)) reader_.refuse(header_.why_not_held(row, column));
  entries.push_back({row, column, value});
  if (header_.symmetry == Symmetry::general) return;
  if (row != column) {
    const T image = header_.symmetry == Symmetry::skew        ? -value
                    : header_.symmetry == Symmetry::hermitian ? conjugate(value)
                                                              : value;
    entries.push_back({column, mirrored(row), image});
  } else if (header_.symmetry == Symmetry::skew && !(value == T{})) {
    reader_.refuse(fmt::format(
        "the banner says skew-symmetric, but row {} has a nonzero diagonal entry", row + 1));
  }
}

Count count_records(LineReader& reader) {
  Count records = 0;
  for (std::string_view line; reader.next(line);) records += Fields(reader, line).at_end() ? 0 : 1;
  return records;
}

void check_complete(const std::string& path, const Header& header, Count records, Count last_line) {
  if (records < header.records) {
    fail(ErrorCode::invalid_input, "{}, line {}: the file ends early: {}", path,
         std::max<Count>(last_line, 1), count_mismatch(header, std::to_string(records)));
  }
}

#define STRAKE_INSTANTIATE(T) template class EntryReader<T>;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
