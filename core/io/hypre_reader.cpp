#include "core/io/hypre_reader.hpp"

#include <filesystem>

#include "core/io/fields.hpp"
#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Removes the first line from the text, and returns its words.
std::vector<std::string> take_words(std::string_view& text) {
  const std::size_t length = std::min(text.find('\n'), text.size());
  std::string line(text.substr(0, length));
  text.remove_prefix(std::min(length + 1, text.size()));
  std::ranges::replace_if(line, is_blank, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split_at(line, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

/// A part's first line.
struct Ranges {
  Count first_row;
  Count last_row;
  Count first_column = 0;
  Count last_column = 0;
  bool is_matrix = false;
};

Ranges read_ranges(LineReader& reader) {
  std::string_view line;
  if (!reader.next(line)) reader.refuse("the part of hypre's is empty");
  Fields fields(reader, line);
  const auto bound = [&](std::string_view what) {
    constexpr Count kLargest = Count{1} << 60U;
    const Count found = fields.whole(what);
    if (found < -1 || found > kLargest) reader.refuse(fmt::format("the {} is {}", what, found));
    return found;
  };
  Ranges ranges{bound("first row"), bound("last row")};
  if (fields.at_end()) return ranges;
  return {ranges.first_row, ranges.last_row, bound("first column"), bound("last column"), true};
}

/// The entries of all parts, one part after the other.
class Parts {
 public:
  explicit Parts(std::shared_ptr<LineReader> given) : reader_(std::move(given)) {
    const FileName file = reader_->file().path();
    const std::optional<std::string> stem = stem_of_hypre_part(file.location);
    std::error_code missing;
    for (int part = 0; stem; ++part) {
      std::string path = fmt::format("{}.{:05}", *stem, part);
      if (!std::filesystem::exists(path, missing)) break;
      paths_.push_back(std::move(path));
    }
    if (stem && std::ranges::count(paths_, file.location) == 0)
      fail(ErrorCode::invalid_input, "{}: its part {}.{:05} is missing", file, *stem,
           paths_.size());
    if (stem) reader_ = std::make_shared<LineReader>(paths_.front());
    whole_ = own_ = read_ranges(*reader_);
    for (std::size_t part = 1; part < paths_.size(); ++part) join(paths_[part]);
    if (whole_.first_row > 1 || whole_.last_row < whole_.first_row - 1 ||
        whole_.last_column < whole_.first_column - 1 ||
        (whole_.is_matrix && whole_.first_column != whole_.first_row))
      reader_->refuse("the first of hypre's parts must start at row and column 0, or both at 1");
  }

  [[nodiscard]] const Ranges& whole() const { return whole_; }

  bool operator()(StoredEntry& entry) {
    std::string_view line;
    for (;;) {
      while (!reader_->next(line)) {
        if (!open_next_part()) return false;
      }
      if (Fields fields(*reader_, line); !fields.at_end()) {
        entry = parse(fields);
        return true;
      }
    }
  }

 private:
  void join(const std::string& path) {
    LineReader reader(path);
    const Ranges next = read_ranges(reader);
    if (next.is_matrix != whole_.is_matrix || next.first_row != whole_.last_row + 1) {
      reader.refuse(fmt::format("the part does not go on from row {}; is it left from another run?",
                                whole_.last_row));
    }
    whole_.last_row = next.last_row;
    whole_.last_column = std::max(whole_.last_column, next.last_column);
  }

  bool open_next_part() {
    // The format has no count of the entries, so these are the only signs of a part that is cut.
    if (reader_->unterminated_line() > 0)
      reader_->refuse(
          "the part of hypre's may be cut short; if it is whole, end it with a newline");
    if (!own_.is_matrix && next_row_ != own_.last_row + 1 - own_.first_row)
      reader_->refuse("the part of hypre's is cut short");
    if (part_ + 1 >= paths_.size()) return false;
    reader_ = std::make_shared<LineReader>(paths_[++part_]);
    own_ = read_ranges(*reader_);
    next_row_ = 0;
    return true;
  }

  StoredEntry parse(Fields& fields) {
    StoredEntry entry{fields.whole("row index"), whole_.first_row, {}};
    if (own_.is_matrix) entry.column = fields.whole("column index");
    entry.value.re = fields.real("value");
    if (!fields.at_end()) reader_->refuse("the line has more fields than hypre writes for reals");
    if (!own_.is_matrix && entry.row != own_.first_row + next_row_++)
      reader_->refuse("the rows of the vector are out of order");
    if (own_.is_matrix && entry.column > whole_.last_column) {
      reader_->refuse(fmt::format("the column {} lies past the last, {}; a later part is missing",
                                  entry.column, whole_.last_column));
    }
    return entry;
  }

  std::shared_ptr<LineReader> reader_;
  std::vector<std::string> paths_;  ///< Empty if the file has no numbered name.
  std::size_t part_ = 0;
  Ranges whole_{};
  Ranges own_{};
  Count next_row_ = 0;  ///< Within a vector's part.
};

}  // namespace

std::optional<std::string> stem_of_hypre_part(const std::string& path) {
  const std::size_t dot = path.find_last_not_of("0123456789");
  if (dot == std::string::npos || path[dot] != '.' || path.size() - dot != kFirstHyprePart.size())
    return {};
  return path.substr(0, dot);
}

bool starts_as_hypre(const FileName& file, std::string_view text) {
  const std::vector<std::string> first = take_words(text);
  const std::vector<std::string> second = take_words(text);
  const auto is_integer = [](const std::string& word) {
    return word.find_first_not_of("-0123456789") == std::string::npos;
  };
  if (!std::ranges::all_of(first, is_integer)) return false;
  if (!stem_of_hypre_part(file.shown))
    return first.size() == 4 && second.size() == 3 && is_integer(second[0]);
  return first.size() == 4 ? second.size() != 4
                           : first.size() == 2 && (second.empty() || second[0] == first[0]);
}

StoredObject hypre_object(std::shared_ptr<LineReader> reader) {
  const FileName file = reader->file().path();
  Parts parts(std::move(reader));
  const Ranges whole = parts.whole();
  const Count columns = whole.is_matrix ? whole.last_column + 1 - whole.first_column : 1;
  return ready_object("", {.file = file,
                           .header = streamed_header(whole.last_row + 1 - whole.first_row, columns,
                                                     !whole.is_matrix, false),
                           .next = std::move(parts),
                           .index_base = whole.first_row});
}

}  // namespace strake::detail
