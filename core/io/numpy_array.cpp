#include "core/io/numpy_array.hpp"

#include "core/io/numbers.hpp"
#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

[[noreturn]] void refuse(const std::string& name, std::string_view why) {
  fail(ErrorCode::invalid_input, "{}: {}", name, why);
}

/// The text from a key's value on.
std::string_view value_of(const std::string& name, std::string_view dict, std::string_view key) {
  const std::size_t colon = dict.find(':', dict.find(key));
  if (colon == std::string_view::npos)
    refuse(name, fmt::format("the header of the NumPy array has no {}", key));
  return skip_blanks(dict.substr(colon + 1));
}

std::vector<Count> parse_shape(const std::string& name, std::string_view text) {
  const std::size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos)
    refuse(name, "the shape of the NumPy array is damaged");
  std::vector<Count> shape;
  for (std::string_view part : split_at(text.substr(1, end - 1), ',')) {
    part = skip_blanks(part);
    if (part.ends_with('L')) part.remove_suffix(1);  // Python 2 marked long integers so.
    if (part.empty()) continue;
    shape.push_back(parse_whole(part).value_or(-1));
    if (shape.back() < 0) refuse(name, "the shape of the NumPy array is damaged");
  }
  return shape;
}

/// Also returns the bytes of one value.
std::pair<TypedArray, Count> parse_type(const std::string& name, std::string_view text) {
  if (text.starts_with('['))
    refuse(name, "the NumPy array has named fields; save the one that you need on its own");
  const std::string_view type = text.empty() ? text : text.substr(1, text.find(text[0], 1) - 1);
  const char kind = type.size() > 1 ? type[1] : ' ';
  if (kind == 'O') {
    refuse(name,
           "the NumPy array holds pickled objects, which are never loaded; save numbers with "
           "numpy.save, and a sparse matrix with scipy.sparse.save_npz");
  }
  const Count bytes = type.size() > 2 ? parse_whole(type.substr(2)).value_or(0) : 0;
  constexpr Count kLongestText = 1 << 20;
  if ((kind == 'S' || kind == 'U') && bytes > 0 && bytes < kLongestText)
    return {{.bytes = {}, .kind = kind, .width = 1}, kind == 'U' ? 4 * bytes : bytes};
  constexpr std::string_view kNumbers = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 c8 c16";
  if (type.empty() || std::ranges::count(split_at(kNumbers, ' '), type.substr(1)) == 0) {
    refuse(name, fmt::format("the NumPy array has the type {}; save it as float64 or complex128",
                             excerpt(type)));
  }
  return {{.bytes = {},
           .kind = kind == 'b' ? 'u' : kind,
           .width = static_cast<int>(kind == 'c' ? bytes / 2 : bytes),
           .is_swapped = type[0] == '>'},
          bytes};
}

}  // namespace

bool starts_as_numpy(std::string_view bytes) { return bytes.starts_with(kMagic); }

NumpyArray parse_numpy(const std::string& name, const Bytes& bytes) {
  constexpr std::size_t kLengthPlace = kMagic.size() + 2;
  std::string_view rest = bytes.view;
  if (!starts_as_numpy(rest) || rest.size() < kLengthPlace + 4)
    refuse(name, "this is no whole NumPy array");
  const int width = rest[kMagic.size()] == 1 ? 2 : 4;
  const Count length = TypedArray{{rest.substr(kLengthPlace), {}}, 'u', width}.whole(0);
  rest.remove_prefix(kLengthPlace + width);
  if (length > std::ssize(rest)) refuse(name, "the NumPy array is cut short in its header");
  const std::string_view dict = rest.substr(0, length);
  rest.remove_prefix(length);

  auto [values, size] = parse_type(name, value_of(name, dict, "descr"));
  std::vector<Count> shape = parse_shape(name, value_of(name, dict, "shape"));
  for (const Count extent : shape) {
    if (__builtin_mul_overflow(size, extent, &size))
      refuse(name, "the NumPy array is larger than any file");
  }
  if (size > std::ssize(rest)) {
    refuse(name, fmt::format("the NumPy array is cut short: it has {} of its {} bytes", rest.size(),
                             size));
  }
  if (size < std::ssize(rest))
    refuse(name, "more follows the NumPy array; save each array to a file of its own");
  values.bytes = {rest, bytes.owner};
  return {std::move(shape), value_of(name, dict, "fortran_order").starts_with('T'),
          std::move(values)};
}

std::string numpy_header(std::string_view type, const std::vector<Count>& shape) {
  std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': (", type);
  for (const Count extent : shape) dict += fmt::format("{}, ", extent);
  dict += "), }";
  // The values start at a multiple of 64 bytes.
  constexpr Count kPrefix = kMagic.size() + 4;
  dict.resize(ceil_div(kPrefix + std::ssize(dict) + 1, 64) * 64 - kPrefix, ' ');
  dict.back() = '\n';
  return std::string(kMagic) +
         bytes_of<std::uint16_t>({1, static_cast<std::uint16_t>(dict.size())}) + dict;
}

}  // namespace strake::detail
