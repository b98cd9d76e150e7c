// Parses the banner and the size line of a Matrix Market file.

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/io/fields.hpp"
#include "core/io/market_reader.hpp"
#include "core/text.hpp"

namespace strake::detail {
namespace {

constexpr std::string_view kBannerWord = "matrixmarket";

/// The rest of a banner after its first word, or nothing if the line is not a banner.
std::optional<std::string_view> after_banner_word(std::string_view line) {
  line = skip_blanks(line);
  if (!line.starts_with('%')) return {};
  line = skip_blanks(line.substr(std::min(line.find_first_not_of('%'), line.size())));
  if (lower_case(line.substr(0, kBannerWord.size())) != kBannerWord) return {};
  return line.substr(kBannerWord.size());
}

template <class V>
V banner_word(const LineReader& reader, Fields& fields, std::string_view what,
              std::initializer_list<std::pair<std::string_view, V>> choices) {
  const std::string word = lower_case(fields.word());
  std::vector<std::string_view> names;
  for (const auto& [name, value] : choices) {
    if (name == word) return value;
    names.push_back(name);
  }
  reader.refuse(fmt::format("the banner's {} is {}; it must be one of {}", what,
                            word.empty() ? "missing" : excerpt(word), join(names, ", ")));
}

Header parse_banner(const LineReader& reader, std::string_view words) {
  Fields fields(reader, words);
  Header header;
  header.has_one_index =
      banner_word<bool>(reader, fields, "object", {{"matrix", false}, {"vector", true}});
  header.layout = banner_word<Layout>(
      reader, fields, "format", {{"coordinate", Layout::coordinate}, {"array", Layout::array}});
  header.field = banner_word<Field>(reader, fields, "field",
                                    {{"real", Field::real},
                                     {"double", Field::real},
                                     {"integer", Field::real},
                                     {"unsigned-integer", Field::real},
                                     {"complex", Field::complex},
                                     {"pattern", Field::pattern}});
  header.symmetry = banner_word<Symmetry>(reader, fields, "symmetry",
                                          {{"general", Symmetry::general},
                                           {"symmetric", Symmetry::symmetric},
                                           {"skew-symmetric", Symmetry::skew},
                                           {"hermitian", Symmetry::hermitian}});
  if (header.has_one_index && header.symmetry != Symmetry::general) {
    reader.refuse("a vector's symmetry must be 'general'");
  }
  if (header.layout == Layout::array && header.field == Field::pattern) {
    reader.refuse("an array has values, so its field cannot be 'pattern'");
  }
  return header;
}

Count array_records(const LineReader& reader, const Header& header) {
  Count all = 0;
  if (__builtin_mul_overflow(header.rows, header.columns, &all)) {
    reader.refuse("the array has more entries than 64 bits can count");
  }
  if (header.symmetry == Symmetry::general) return all;
  const Count below_diagonal = (all - header.rows) / 2;
  return below_diagonal + (header.symmetry == Symmetry::skew ? 0 : header.rows);
}

void read_sizes(LineReader& reader, Header& header) {
  std::string_view line;
  do {
    if (!reader.next(line)) reader.refuse("the file ends before the line with its sizes");
  } while (Fields(reader, line).at_end());

  Fields fields(reader, line);
  const auto size = [&](std::string_view what) {
    const Count count = fields.whole(what);
    if (count < 0) reader.refuse(fmt::format("the {} is negative: {}", what, count));
    return count;
  };
  header.rows = size("number of rows");
  header.columns = header.has_one_index ? 1 : size("number of columns");
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    reader.refuse(
        fmt::format("a matrix of {} x {} is not square, so its symmetry must be 'general'",
                    header.rows, header.columns));
  }
  header.records =
      header.layout == Layout::array ? array_records(reader, header) : size("number of entries");
  if (!fields.at_end()) {
    reader.refuse(fmt::format("the sizes are followed by {}, which the banner does not call for",
                              excerpt(fields.word())));
  }
}

}  // namespace

std::optional<Header> read_market_header(LineReader& reader) {
  for (std::string_view line; reader.next(line);) {
    if (!skip_blanks(line.substr(std::min(line.find('\r'), line.size()))).empty())
      reader.refuse("bare CR line ends are not read; save the file with LF or CRLF");
    if (const auto words = after_banner_word(line)) {
      Header header = parse_banner(reader, *words);
      read_sizes(reader, header);
      header.last_line = reader.line_number();
      header.data_offset = reader.offset();
      return header;
    }
    if (Fields(reader, line).at_end()) continue;
    reader.put_back(line);
    break;
  }
  return {};
}

std::string read_market_comments(LineReader& reader) {
  std::string comments;
  for (std::string_view line; reader.next(line);) {
    if (after_banner_word(line)) continue;
    line.remove_prefix(std::min(line.find_first_of("%#"), line.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.size() > 1) comments += fmt::format("%{}\n", line.substr(1));
  }
  return comments;
}

}  // namespace strake::detail
