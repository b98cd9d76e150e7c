#include "core/io/amgx_reader.hpp"

#include "core/io/fields.hpp"
#include "core/io/market_reader.hpp"
#include "core/text.hpp"

namespace strake::detail {
namespace {

struct Keywords {
  Count block_size = 1;
  bool counts_from_0 = false;
  bool has_diagonal = false;
  bool has_rhs = false;
  bool has_solution = false;

  void take(std::string_view word) {
    block_size = std::max(block_size, parse_whole(word).value_or(1));
    counts_from_0 = counts_from_0 || word == "base0";
    has_diagonal = has_diagonal || word == "diagonal";
    has_rhs = has_rhs || word == "rhs";
    has_solution = has_solution || word == "solution";
  }
};

Keywords keywords_in(std::string_view text) {
  Keywords found;
  while (text.starts_with('%')) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    std::string line = lower_case(text.substr(0, length));
    text.remove_prefix(length);
    if (!line.starts_with("%%amgx") && !line.starts_with("%%nvamg")) continue;
    std::ranges::replace_if(line, is_blank, ' ');
    for (const std::string_view word : split_at(line, ' ')) found.take(word);
  }
  return found;
}

using Entries = std::vector<StoredEntry>;

Entries read_entries(LineReader& reader, const Header& header, ExpansionLimit& limit) {
  Entries entries;
  for (std::string_view line; std::ssize(entries) < header.records && reader.next(line);) {
    Fields fields(reader, line);
    if (fields.at_end()) continue;
    limit.take(sizeof(StoredEntry));
    StoredEntry& entry = entries.emplace_back();
    entry.row = fields.whole("row index");
    entry.column = fields.whole("column index");
    entry.value.re = fields.real("value");
    if (header.field == Field::complex) entry.value.im = fields.real("imaginary part");
    if (!fields.at_end()) reader.refuse("the line has more fields than the banner calls for");
  }
  check_complete(reader.file().path(), header, std::ssize(entries), reader.line_number());
  return entries;
}

/// The numbers after the entries, which are taken from the front.
class Tail {
 public:
  Tail(LineReader& reader, bool is_complex, ExpansionLimit& limit)
      : reader_(reader), parts_(is_complex ? 2 : 1) {
    for (std::string_view line; reader.next(line);) {
      for (Fields fields(reader, line); !fields.at_end(); limit.take(sizeof(double)))
        numbers_.push_back(fields.real("value"));
    }
  }

  [[nodiscard]] Count left() const { return std::ssize(numbers_) - taken_; }
  [[nodiscard]] bool has_exactly(Count vectors, Count length) const {
    return left() % (vectors * parts_) == 0 && left() / vectors / parts_ == length;
  }

  double number() {
    if (left() == 0) reader_.refuse("the file ends before all that its AmgX line promises");
    return numbers_[taken_++];
  }
  Complex<double> value() {
    const double real = number();
    return from_parts<Complex<double>>(real, parts_ == 2 ? number() : 0);
  }

 private:
  const LineReader& reader_;
  Count parts_;
  std::vector<double> numbers_;
  Count taken_ = 0;
};

}  // namespace

bool starts_as_amgx(std::string_view text) {
  const Keywords found = keywords_in(text);
  return found.counts_from_0 || found.has_diagonal || found.has_rhs || found.has_solution;
}

StoredObjects amgx_objects(LineReader& reader, ExpansionLimit& limit) {
  const Keywords keywords = keywords_in(reader.buffered());
  const std::optional<Header> market = read_market_header(reader);
  if (!market || market->layout != Layout::coordinate || market->has_one_index)
    reader.refuse("AmgX's keywords need the banner of a coordinate matrix");
  const Count rows = market->rows;
  const Count base = keywords.counts_from_0 ? 0 : 1;
  const bool is_complex = market->field == Field::complex;
  const auto entries = std::make_shared<Entries>(read_entries(reader, *market, limit));
  Tail tail(reader, is_complex, limit);
  const Count size = keywords.block_size;
  for (Count row = 0; keywords.has_diagonal && row < rows; ++row) {
    for (Count c = 0; c < size; ++c) {
      const StoredEntry entry{base + row, base + row / size * size + c, tail.value()};
      // A symmetric file gives each off-diagonal entry of a block by its image too.
      if (market->symmetry == Symmetry::general || entry.column <= entry.row)
        entries->push_back(entry);
    }
  }

  const FileName& file = reader.file().path();
  Header header = streamed_header(rows, market->columns, false, is_complex);
  header.symmetry = market->symmetry;
  StoredObjects found{ready_object(
      "A", {.file = file, .header = header, .next = listed_entries(entries), .index_base = base})};
  std::vector<std::string> names;
  if (keywords.has_rhs) names.emplace_back("b");
  if (keywords.has_solution) names.emplace_back("x0");
  // AmgX writes each vector's length before it, and also reads files without.
  const bool has_lengths = !names.empty() && !tail.has_exactly(std::ssize(names), rows);
  for (const std::string& name : names) {
    const double length = has_lengths ? tail.number() : static_cast<double>(rows);
    if (length == 0) continue;
    if (length != static_cast<double>(rows))
      reader.refuse(fmt::format("the numbers after the entries are no {} of {} rows", name, rows));
    const auto values = std::make_shared<Entries>();
    for (Count row = 0; row < rows; ++row) values->push_back({row, 0, tail.value()});
    found.push_back(ready_object(name, {.file = fmt::format("{}:{}", file, name),
                                        .header = streamed_header(rows, 1, true, is_complex),
                                        .next = listed_entries(values)}));
  }
  if (tail.left() > 0) reader.refuse("the file has more numbers than its AmgX line promises");
  return found;
}

}  // namespace strake::detail
