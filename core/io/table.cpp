#include "core/io/table.hpp"

#include <algorithm>

#include "core/io/cells.hpp"
#include "core/io/fields.hpp"
#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

using Cells = std::vector<std::string_view>;

bool has_only_digits(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_empty_row(const Cells& cells) {
  return std::ranges::all_of(cells, &std::string_view::empty);
}

/// A name starts with neither a digit nor the mark of a failed cell, and is no NaN or infinity.
bool is_heading(const Cells& cells) {
  return std::ranges::all_of(cells, [](std::string_view cell) {
    return cell.empty() || (cell.find_first_of("0123456789#") != 0 && !parse_complex(cell) &&
                            cell.find_first_not_of("+-.,0123456789") != std::string_view::npos);
  });
}

/// Whether the cells from `first` on are 0, 1, 2 and so on.
bool counts_columns(const Cells& cells, std::size_t first) {
  for (std::size_t k = first; k < cells.size(); ++k) {
    if (cells[k] != std::to_string(k - first)) return false;
  }
  return cells.size() > first;
}

bool names_an_index(std::string_view name) {
  constexpr std::string_view kNames = "index|idx|id|i|row|node|unnamed: 0";
  return name.empty() || std::ranges::count(split_at(kNames, '|'), name) > 0;
}

class TableReader {
 public:
  TableReader(LineReader& reader, ExpansionLimit& limit) : reader_(reader), limit_(limit) {}

  Table read() {
    for (std::string_view line; reader_.next(line);) {
      if (filled_.empty()) separator_ = separator_of(line);
      if (line.starts_with("# name: ") && table_.rows > 0)
        reader_.refuse("Octave's text has a second variable; save the file with -v7");
      split_cells(line, separator_, cells_);
      if (is_empty_row(cells_)) {
        note_empty_row(line);
        continue;
      }
      if (filled_.empty() && !start_numbers(line)) continue;
      read_row();
    }
    table_.unterminated_line = reader_.unterminated_line();
    if (table_.rows == 0 && !header_.empty()) refuse_heading();
    require_certain_commas();
    take_header();
    return std::move(table_);
  }

 private:
  /// A spreadsheet writes an empty cell of a single column as a blank line, and pandas as "".
  void note_empty_row(std::string_view line) {
    if (table_.empty_line == 0 && !starts_comment(skip_blanks(line)) &&
        (table_.rows > 0 || !trimmed(line).empty()))
      table_.empty_line = reader_.line_number();
  }

  /// Returns false for a heading.
  bool start_numbers(std::string_view line) {
    // pandas names unnamed columns by numbers, and leaves the cell above its index empty.
    const bool is_numbered_header =
        header_.empty() && cells_[0].empty() && counts_columns(cells_, 1) && has_index_below();
    if (is_numbered_header || is_heading(cells_)) {
      header_ = line;
      header_line_ = reader_.line_number();
      return false;
    }
    for (const std::string_view cell : cells_) filled_.push_back(!cell.empty());
    table_.columns = std::ranges::count(filled_, true);
    table_.starts_as_numbered_header = header_.empty() && counts_columns(cells_, 0);
    first_line_ = reader_.line_number();
    return true;
  }

  [[nodiscard]] bool has_index_below() const {
    const std::string_view next = reader_.buffered();
    return !next.empty() && next.front() != separator_ && next.front() != '\n';
  }

  [[noreturn]] void refuse_heading() const {
    fail(ErrorCode::invalid_input, "{}, line {}: {} is text, and no line of numbers follows it",
         reader_.file().path(), header_line_, excerpt(header_));
  }

  void read_row() {
    limit_.take(table_.columns * 2 * Count{sizeof(double)});
    bool is_first = true;
    for (std::size_t k = 0; k < std::max(cells_.size(), filled_.size()); ++k) {
      const std::string_view cell = k < cells_.size() ? cells_[k] : "";
      const bool is_filled = k < filled_.size() && filled_[k];
      if (cell.empty() && is_filled) {
        reader_.refuse(fmt::format("the cell in column {} is empty, unlike that in line {}{}",
                                   k + 1, first_line_, comma_hint()));
      }
      if (cell.empty()) continue;
      if (!is_filled) {
        reader_.refuse(fmt::format("the cell in column {} holds {}, but that in line {} is empty{}",
                                   k + 1, excerpt(cell), first_line_, comma_hint()));
      }
      add_cell(cell, k + 1);
      if (std::exchange(is_first, false)) follow_count(cell);
    }
    ++table_.rows;
    if (separator_ == ',' && !could_be_one_number()) commas_are_certain_ = true;
  }

  [[nodiscard]] std::string_view comma_hint() const {
    return separator_ == ',' && !commas_are_certain_ ? comma_advice(",") : "";
  }

  void add_cell(std::string_view cell, std::size_t column) {
    std::optional<ParsedNumber> number = parse_complex(cell);
    has_points_ = has_points_ || cell.find('.') != std::string_view::npos;
    if (!number && separator_ == ';') {
      // Semicolons separate the cells where a comma is the decimal mark.
      std::string pointed(cell);
      std::ranges::replace(pointed, ',', '.');
      number = parse_complex(pointed);
      has_decimal_commas_ = has_decimal_commas_ || number;
    }
    if (!number) {
      const bool has_only_numbers =
          cell.find_first_not_of("+-0123456789 \t") == std::string_view::npos;
      reader_.refuse(fmt::format("the value {} is not a number, in column {}{}", excerpt(cell),
                                 column, has_only_numbers ? comma_hint() : comma_advice(cell)));
    }
    if (has_points_ && has_decimal_commas_)
      reader_.refuse("the table has both decimal commas and points, which may group thousands");
    if (number->is_complex || !table_.imaginary.empty()) {
      table_.imaginary.resize(table_.real.size());
      table_.imaginary.push_back(number->imaginary);
    }
    table_.real.push_back(number->real);
  }

  void follow_count(std::string_view cell) {
    const double value = table_.real.back();
    counts_rows_ = counts_rows_ && has_only_digits(cell) &&
                   (table_.rows == 0 ? value <= 1
                                     : value == table_.real[0] + static_cast<double>(table_.rows));
  }

  /// Whether the line is like "1,5" or "-2,25e3".
  [[nodiscard]] bool could_be_one_number() const {
    if (cells_.size() != 2 || cells_[1].empty() || cells_[0].end() + 1 != cells_[1].begin())
      return false;
    return cells_[0].find_first_not_of("+-0123456789") == std::string_view::npos &&
           has_only_digits(cells_[1].substr(0, 1)) && cells_[1].find('.') == std::string_view::npos;
  }

  void require_certain_commas() const {
    if (separator_ != ',' || commas_are_certain_ || table_.rows == 0 ||
        separator_of(header_) == ',')
      return;
    fail(ErrorCode::invalid_input,
         "{}, line {}: the commas may separate two columns of integers, or be decimal commas; "
         "write a point for a decimal comma, or put a space after a separating one",
         reader_.file().path(), first_line_);
  }

  void take_header() {
    table_.starts_with_count = counts_rows_ && table_.rows > 1 && table_.columns > 1;
    if (header_.empty()) return;
    const bool has_tabs = header_.find('\t') != std::string::npos;
    const Cells names = has_tabs ? split_at(header_, '\t') : Cells();
    split_cells(header_, separator_, cells_);
    // Tabs separate names that may hold blanks.
    if (has_tabs && cells_.size() > names.size()) cells_ = names;
    // R writes no name above its index.
    if (cells_.size() + 1 == filled_.size() && filled_.back() && counts_rows_)
      cells_.insert(cells_.begin(), "");
    cells_.resize(filled_.size());
    for (std::size_t k = 0; k < filled_.size(); ++k) {
      if (filled_[k]) table_.names.push_back(lower_case(cells_[k]));
    }
    if (table_.columns < 2 || !names_an_index(table_.names[0])) return;
    // Three columns with a named first one may be triplets, which are left as they are.
    if (counts_rows_ && (table_.names[0].empty() || !names_an_axis(table_.names[1])))
      return drop_first_column();
    if (!table_.names[0].empty() || table_.names[1].empty()) return;
    fail(ErrorCode::invalid_input,
         "{}, line {}: the first column has no name, as an index has, but does not count the rows; "
         "sort the table, or name or remove that column",
         reader_.file().path(), header_line_);
  }

  void drop_first_column() {
    for (std::vector<double>* parts : {&table_.real, &table_.imaginary}) {
      std::size_t kept = 0;
      for (std::size_t k = 0; k < parts->size(); ++k) {
        if (k % table_.columns != 0) (*parts)[kept++] = (*parts)[k];
      }
      parts->resize(kept);
    }
    table_.names.erase(table_.names.begin());
    --table_.columns;
    table_.starts_with_count = false;
  }

  static bool names_an_axis(std::string_view name) {
    return name == "j" || name.starts_with("col");
  }

  LineReader& reader_;
  ExpansionLimit& limit_;
  Table table_;
  char separator_ = ' ';
  Cells cells_;               ///< Of the line last read.
  std::vector<bool> filled_;  ///< The cells that the first line of numbers fills.
  Count first_line_ = 0;
  std::string header_;  ///< The last heading.
  Count header_line_ = 0;
  bool counts_rows_ = true;
  bool commas_are_certain_ = false;
  bool has_points_ = false;
  bool has_decimal_commas_ = false;
};

}  // namespace

Table read_table(LineReader& reader, ExpansionLimit& limit) {
  return TableReader(reader, limit).read();
}

}  // namespace strake::detail
