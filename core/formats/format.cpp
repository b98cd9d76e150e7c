#include "core/formats/format.hpp"

#include <algorithm>
#include <charconv>
#include <strake/detail/spelling.hpp>

#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The limit on block sizes, slice heights and alignments. It keeps their products within an Index,
/// and a slice within the margin of kMostIndices.
constexpr Index kLargestParameter = 1024;

struct Preset {
  std::string_view name;
  std::string_view usage;  ///< The syntax of the parameters, for error messages.
  std::string_view defaults;
  Format format;
};

const std::vector<Preset>& presets() {
  constexpr std::string_view kBlockUsage = ":ROWSxCOLUMNS:row|col";
  static const std::vector<Preset> all{
      {"csr", "", "", {}},
      {"csc", "", "", {.by_column = true}},
      {"coo", "", "", {.family = Family::coordinate}},
      {"dense", "", "", {.family = Family::dense}},
      {"csrcoo", "", "", {.has_row_indices = true}},
      {"csrd",
       "",
       "",
       {.family = Family::ell, .slice_height = 1, .has_own_widths = true, .diagonal_first = true}},
      {"csrlist", "", "", {.family = Family::list}},
      {"ell", "", "", {.family = Family::ell}},
      {"ellpackt", "", "", {.family = Family::ell, .slice_height = 1}},
      {"elld", "", "", {.family = Family::ell, .slice_height = 1, .diagonal_first = true}},
      {"ellrt", ":ALIGNMENT", "8", {.family = Family::ell, .slice_height = 1, .has_lengths = true}},
      {"sellp", ":BLOCKSIZE:ALIGNMENT", "32:1", {.family = Family::ell, .has_own_widths = true}},
      {"bcsr", ":SIZE:row|col", "2:row", {.family = Family::block}},
      {"gebsr", kBlockUsage, "2x2:row", {.family = Family::block}},
      {"gebsc", kBlockUsage, "2x2:row", {.family = Family::block, .by_column = true}},
  };
  return all;
}

/// Returns 0 unless the text is a number from 1 to kLargestParameter.
Index parameter(std::string_view text) {
  Index number = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), number).ptr == text.end();
  return is_number && number >= 1 && number <= kLargestParameter ? number : 0;
}

/// Returns false if a parameter is invalid.
bool set_parameters(Format& format, std::string_view preset,
                    const std::vector<std::string_view>& given) {
  if (format.family == Family::block) {
    const std::vector<std::string_view> sides = split_at(given[0], 'x');
    if (sides.empty() || sides.size() > 2) return false;
    format.block = {parameter(sides.front()), parameter(sides.back()), given[1] == "col"};
    return format.block.size() > 0 && (given[1] == "row" || given[1] == "col") &&
           (preset != "bcsr" || format.block.rows == format.block.columns);
  }
  if (given.empty()) return true;
  format.alignment = parameter(given.back());
  if (given.size() == 2) format.slice_height = parameter(given.front());
  return format.alignment > 0 && format.slice_height > 0;
}

}  // namespace

std::vector<std::string_view> Format::names() {
  std::vector<std::string_view> all;
  for (const Preset& preset : presets()) all.push_back(preset.name);
  return all;
}

Format Format::parse(std::string_view text) {
  const std::string lower = lower_case(text);
  const std::vector<std::string_view> words = split_at(lower, ':');
  const std::string_view word = words.empty() ? "" : words.front();
  const auto preset = std::find_if(presets().begin(), presets().end(),
                                   [&](const Preset& p) { return p.name == word; });
  if (preset == presets().end()) {
    fail(ErrorCode::invalid_argument, "there is no format {}; the formats are {}{}", excerpt(text),
         join(names(), ", "), suggestion(word, names()));
  }
  Format format = preset->format;
  std::vector<std::string_view> parameters = split_at(preset->defaults, ':');
  const bool fits = words.size() <= parameters.size() + 1;
  if (fits) std::copy(words.begin() + 1, words.end(), parameters.begin());
  if (!fits || !set_parameters(format, word, parameters)) {
    fail(ErrorCode::invalid_argument, "the format {} must be spelt {}{}{}", excerpt(text), word,
         preset->usage,
         parameters.empty() ? "" : fmt::format(", with sizes from 1 to {}", kLargestParameter));
  }
  parameters.insert(parameters.begin(), word);
  format.name = join(parameters, ":");
  return format;
}

bool Format::is_checkable() const {
  return family == Family::block || name == "csr" || name == "csc" || name == "coo" ||
         name == "ell";
}

Index Shape::lines() const {
  if (format.family == Family::ell) return static_cast<Index>(ceil_div(rows, slice_height()));
  return static_cast<Index>(format.by_column ? ceil_div(columns, format.block.columns)
                                             : ceil_div(rows, format.block.rows));
}

Index Shape::line_length() const {
  return static_cast<Index>(format.by_column ? ceil_div(rows, format.block.rows)
                                             : ceil_div(columns, format.block.columns));
}

Count Shape::size_of(ArrayPart part) const {
  const Family family = format.family;
  const bool is_listed = family == Family::coordinate || family == Family::list;
  switch (part) {
    case kOffsets:
      if (family == Family::list) return rows;
      return family == Family::compressed || family == Family::block || format.has_own_widths
                 ? lines() + 1
                 : 0;
    case kRowIndices:
      return is_listed || format.by_column || format.has_row_indices ? slots : 0;
    case kColumnIndices:
      return format.by_column || family == Family::dense ? 0 : slots;
    case kLengths:
      return format.has_lengths ? rows : 0;
    default:
      return family == Family::list ? slots : 0;
  }
}

}  // namespace strake::detail
