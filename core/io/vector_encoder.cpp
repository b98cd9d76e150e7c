#include "core/io/vector_encoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/io/array_text.hpp"
#include "core/io/big_endian.hpp"
#include "core/io/numbers.hpp"
#include "core/io/numpy_array.hpp"
#include "core/io/output_file.hpp"
#include "core/io/petsc_reader.hpp"

namespace strake {
namespace detail {
namespace {

/// Formats a number with a decimal point, so that no reader mistakes a comma after it for a decimal
/// comma.
std::string with_point(double number) {
  std::string text = fmt::format(FMT_COMPILE("{}"), number);
  if (std::isfinite(number) && text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

/// Removes the next number from the text, and returns it.
double take_number(std::string_view& text) {
  text = skip_blanks(text);
  const std::size_t length = std::ranges::find_if(text, is_blank) - text.begin();
  const std::optional<double> number = parse_real(text.substr(0, length));
  if (!number) fail(ErrorCode::invalid_input, "the text is no whole Matrix Market array");
  text.remove_prefix(length);
  return *number;
}

}  // namespace

std::string cell_text(std::span<const double> parts) {
  if (parts.size() == 1) return with_point(parts[0]);
  return with_point(parts[0]) + (std::signbit(parts[1]) ? "" : "+") + with_point(parts[1]) + 'j';
}

VectorEncoder::VectorEncoder(const std::string& path, Count rows, Count columns, bool is_complex)
    : format_(format_for(Output::vectors, path)),
      rows_(rows),
      columns_(columns),
      parts_per_value_(is_complex ? 2 : 1) {}

std::optional<std::pair<std::string, Count>> VectorEncoder::member() const {
  if (format_ != FileFormat::npz) return {};
  return std::pair("x.npy", fewest_bytes());
}

std::string VectorEncoder::header() const {
  if (is_numpy()) {
    return numpy_header(parts_per_value_ == 2 ? "<c16" : "<f8",
                        columns_ == 1 ? std::vector{rows_} : std::vector{rows_, columns_});
  }
  if (format_ == FileFormat::matrix_market)
    return array_header(parts_per_value_ == 2, rows_, columns_);
  if (format_ != FileFormat::petsc) return "";
  const std::size_t width = rows_ > std::numeric_limits<Index>::max() ? 8 : 4;
  if (columns_ == 1) return big_endian({kPetscVectorClass, rows_}, width);
  return big_endian({kPetscMatrixClass, rows_, columns_, kPetscDenseMark}, width);
}

std::string VectorEncoder::encode(std::span<const double> parts, Count position) const {
  if (is_numpy()) return bytes_of(std::vector(parts.begin(), parts.end()));
  if (format_ == FileFormat::petsc) {
    std::vector<Count> bits(parts.size());
    std::ranges::transform(parts, bits.begin(),
                           [](double part) { return std::bit_cast<Count>(part); });
    return big_endian(bits, sizeof(double));
  }
  if (format_ != FileFormat::matrix_market) return table_text(parts, position);
  if (parts_per_value_ == 1) return array_lines(parts);
  fmt::memory_buffer text;
  for (std::size_t i = 0; i < parts.size(); i += 2)
    end_line_with(text, from_parts<Complex<double>>(parts[i], parts[i + 1]));
  return fmt::to_string(text);
}

std::string VectorEncoder::table_text(std::span<const double> parts, Count position) const {
  const char separator = format_ == FileFormat::csv ? ',' : '\t';
  std::string text;
  for (std::size_t i = 0; i < parts.size(); i += parts_per_value_) {
    text += cell_text(parts.subspan(i, parts_per_value_));
    text += ++position % columns_ == 0 ? '\n' : separator;
  }
  return text;
}

Count VectorEncoder::fewest_bytes() const {
  if (columns_ == 0) return std::ssize(header());
  constexpr std::array<double, 2> kZero{};
  return std::ssize(header()) +
         rows_ * columns_ * std::ssize(encode({kZero.data(), parts_per_value_}, 0));
}

}  // namespace detail

void write_array(const std::string& path, std::string_view text) {
  using namespace detail;
  if (format_for(Output::vectors, path) == FileFormat::matrix_market) return write_file(path, text);
  const std::string_view banner = text.substr(0, text.find('\n'));
  const bool is_complex = banner.find("complex") != std::string_view::npos;
  text.remove_prefix(banner.size());
  const double rows = take_number(text);
  const double columns = take_number(text);
  const auto length = static_cast<double>(text.size());
  const auto is_size = [](double size) { return size >= 0 && size <= 0x1p53; };
  if (!is_size(rows) || !is_size(columns) || rows * columns > length)
    fail(ErrorCode::invalid_input, "the text is no whole Matrix Market array");

  const auto height = static_cast<Count>(rows);
  const auto width = static_cast<Count>(columns);
  const Count per_value = is_complex ? 2 : 1;
  std::vector<double> by_row(height * width * per_value);
  for (Count i = 0; i < height * width; ++i) {
    for (Count part = 0; part < per_value; ++part)
      by_row[(i % height * width + i / height) * per_value + part] = take_number(text);
  }
  const VectorEncoder encoder(path, height, width, is_complex);
  OutputFile file(path);
  if (const auto member = encoder.member()) file.begin_member(member->first, member->second);
  file.write(encoder.header() + encoder.encode(by_row, 0));
  file.commit();
}

}  // namespace strake
