#include "core/io/cells.hpp"

#include "core/io/fields.hpp"

namespace strake::detail {
namespace {

/// The place of the first letter outside quotes and brackets that `ends` accepts, or of a comment,
/// or else the text's length.
template <class Ends>
std::size_t end_of_cell(std::string_view text, Ends ends) {
  char closing = 0;
  for (std::size_t k = 0; k < text.size(); ++k) {
    const char letter = text[k];
    if (closing != 0) {
      if (letter == closing) closing = 0;
    } else if (ends(letter) ||
               ((k == 0 || is_blank(text[k - 1])) && starts_comment(text.substr(k)))) {
      return k;
    } else if (letter == '"' || letter == '(') {
      closing = letter == '"' ? '"' : ')';
    }
  }
  return text.size();
}

std::string_view unquoted(std::string_view cell) {
  const bool is_quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

/// A lone sign joins its neighbours, as in MATLAB's "1 + 2i".
void split_at_blanks(std::string_view text, std::vector<std::string_view>& cells) {
  const auto word_end = [&](std::size_t from) {
    from = text.size() - skip_blanks(text.substr(from)).size();
    return from + end_of_cell(text.substr(from), is_blank);
  };
  do {
    std::size_t end = word_end(0);
    const std::string_view next = trimmed(text.substr(end, word_end(end) - end));
    if (next == "+" || next == "-") end = word_end(word_end(end));
    cells.push_back(unquoted(text.substr(0, end)));
    text = skip_blanks(text.substr(end));
  } while (!text.empty() && !starts_comment(text));
}

}  // namespace

char separator_of(std::string_view line) {
  for (const char separator : {';', '\t', ','}) {
    const std::size_t end = end_of_cell(line, [&](char letter) { return letter == separator; });
    // Tabs may merely align the cells that commas separate.
    const bool only_aligns = separator == '\t' && line.find(",\t") != std::string_view::npos;
    if (end < line.size() && line[end] == separator && !only_aligns) return separator;
  }
  return ' ';
}

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  const bool splits_at_blanks = separator == ' ' || separator == '\t';
  const char mark = splits_at_blanks ? '\t' : separator;
  for (;;) {
    const std::size_t end = end_of_cell(line, [&](char letter) { return letter == mark; });
    const std::string_view cell = trimmed(line.substr(0, end));
    splits_at_blanks ? split_at_blanks(cell, cells) : cells.push_back(unquoted(cell));
    if (end == line.size() || line[end] != mark) return;
    line.remove_prefix(end + 1);
  }
}

}  // namespace strake::detail
