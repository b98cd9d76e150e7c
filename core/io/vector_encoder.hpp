#pragma once

#include <strake/files.hpp>

#include <span>
#include <string>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// Turns vectors into the bytes of a file, in the format that its name asks for.
class VectorEncoder {
 public:
  /// Refuses a name that promises a format in which vectors are not written.
  VectorEncoder(const std::string& path, Count rows, Count columns, bool is_complex);

  /// Whether the values follow the header row after row, and not column after column.
  [[nodiscard]] bool is_by_row() const { return format_ != FileFormat::matrix_market; }
  [[nodiscard]] std::string header() const;
  /// `parts` has each value's real part and then any imaginary part. By row, the first value lies
  /// `position` values after the start of a row.
  [[nodiscard]] std::string encode(std::span<const double> parts, Count position) const;
  /// Of the whole file, if every value is zero.
  [[nodiscard]] Count fewest_bytes() const;

 private:
  [[nodiscard]] std::string table_text(std::span<const double> parts, Count position) const;

  FileFormat format_;
  Count rows_;
  Count columns_;
  std::size_t parts_per_value_;
};

}  // namespace strake::detail
