#include "core/io/list_reader.hpp"

#include <algorithm>

#include "core/io/fields.hpp"
#include "core/text.hpp"

namespace strake::detail {
namespace {

/// A cell that is not empty.
struct Cell {
  std::string_view text;
  Count column;    ///< From 1, as a spreadsheet would place it.
  bool skips_one;  ///< Commas or semicolons enclose an empty cell just before it.
};

/// Each comma or semicolon ends a cell. Between two fields that have neither, each tab ends one,
/// and failing that the blanks do.
void split_cells(const LineReader& reader, std::string_view line, std::vector<Cell>& cells) {
  cells.clear();
  const char* gap = line.data();
  Count separators = 0;
  for (Fields fields(reader, line); !fields.at_end();) {
    std::string_view text = fields.word();
    const bool has_separator = text.ends_with(',') || text.ends_with(';');
    if (has_separator) text.remove_suffix(1);
    if (!text.empty() && text != R"("")") {
      const Count ends = separators > 0 ? separators : std::count(gap, &text.front(), '\t');
      const Count column =
          cells.empty() ? 1 + ends : cells.back().column + std::max<Count>(ends, 1);
      cells.push_back({text, column, separators > 1 && !cells.empty()});
      gap = text.data() + text.size();
      separators = 0;
    }
    if (has_separator) ++separators;
  }
}

/// Moves on to the next line that holds data; false at the end.
bool next_cells(LineReader& reader, std::vector<Cell>& cells) {
  for (std::string_view line; reader.next(line);) {
    if (Fields(reader, line).at_end()) continue;
    split_cells(reader, line, cells);
    return true;
  }
  return false;
}

bool has_one_record_left(LineReader& reader) {
  std::optional<std::string_view> rest = reader.peek_rest();
  if (!rest) return false;
  for (std::size_t end = 0; (end = rest->find('\n')) != std::string_view::npos;) {
    rest->remove_prefix(end + 1);
    if (!Fields(reader, rest->substr(0, rest->find('\n'))).at_end()) return false;
  }
  return true;
}

/// Every line must fill the same cells as the first, or its numbers would shift into other columns.
template <class T>
class ListReader final : public PieceReader<T> {
 public:
  using PieceReader<T>::header;

  ListReader(LineReader& reader, const Header& given, Count records_before)
      : PieceReader<T>(given, records_before), reader_(reader) {
    if (records_before == 0) return;
    LineReader top(reader.file().path());
    next_cells(top, cells_);
    note_first_line(top);
  }

  [[nodiscard]] Count unterminated_line() const override { return reader_.unterminated_line(); }

 private:
  void note_first_line(const LineReader& reader) {
    first_line_ = reader.line_number();
    for (const Cell& cell : cells_) first_columns_.push_back(cell.column);
  }

  bool read_record() override {
    if (!next_cells(reader_, cells_)) return false;
    const Count row = this->records();
    if (row >= header().records)
      refuse(count_mismatch(header(), fmt::format("{} or more", row + 1)));
    if (row == 0) note_first_line(reader_);
    for (Count j = 0; j < std::min(std::ssize(cells_), header().columns); ++j)
      this->add(row, j, number_in(cells_[j]), 0);
    require_no_empty_cell();
    return true;
  }

  [[nodiscard]] double number_in(const Cell& cell) const {
    if (cell.text.ends_with(','))
      refuse(fmt::format("the cell in column {} is empty", cell.column + 1));
    if (cell.text.starts_with(',')) {
      refuse(fmt::format("the cell in column {} is empty, or {} has a decimal comma", cell.column,
                         excerpt(cell.text)));
    }
    return Fields(reader_, cell.text).real("value");
  }

  void require_no_empty_cell() const {
    if (cells_.empty()) refuse("the cell in column 1 is empty");
    const auto [cell, expected] = std::ranges::mismatch(cells_, first_columns_, {}, &Cell::column);
    const bool has_more_cells = cell != cells_.end();
    if (expected != first_columns_.end() && (!has_more_cells || *expected < cell->column)) {
      refuse(fmt::format("the cell in column {} is empty, unlike that in line {}", *expected,
                         first_line_));
    }
    if (has_more_cells) {
      refuse(fmt::format("{}the cell in column {} holds {}, but that in line {} is empty",
                         cells_.size() > first_columns_.size()
                             ? "the line has more fields than the first one: "
                             : "",
                         cell->column, excerpt(cell->text), first_line_));
    }
    const auto after_gap = std::ranges::find(cells_, true, &Cell::skips_one);
    if (after_gap != cells_.end())
      refuse(fmt::format("the cell in column {} is empty", after_gap->column - 1));
  }

  [[noreturn]] void refuse(std::string_view why) const override { reader_.refuse(why); }

  LineReader& reader_;
  std::vector<Cell> cells_;  ///< The cells of the line last read.
  Count first_line_ = 0;
  std::vector<Count> first_columns_;
};

}  // namespace

Header read_list_header(LineReader& reader, std::string_view line) {
  std::vector<Cell> cells;
  split_cells(reader, line, cells);
  Header header;
  header.columns = std::max<Count>(std::ssize(cells), 1);
  header.starts_with_integer =
      !cells.empty() && cells[0].text.find_first_not_of("0123456789\"") == std::string_view::npos;
  reader.put_back(line);
  if (has_one_record_left(reader)) header.rows = header.records = 1;
  return header;
}

template <class T>
std::unique_ptr<PieceReader<T>> open_list(LineReader& reader, const Header& header,
                                          Count records_before) {
  return std::make_unique<ListReader<T>>(reader, header, records_before);
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<PieceReader<T>> open_list(LineReader&, const Header&, Count);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
