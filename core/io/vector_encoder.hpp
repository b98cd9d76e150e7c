#pragma once

#include <strake/files.hpp>

#include <optional>
#include <span>
#include <string>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// Spells a value as a cell of a table. A complex one is like 1.5-2.0j.
std::string cell_text(std::span<const double> parts);

/// Turns vectors into the bytes of a file, in the format that its name asks for.
class VectorEncoder {
 public:
  /// Throws if the name's extension stands for a format that vectors cannot be written in.
  VectorEncoder(const std::string& path, Count rows, Count columns, bool is_complex);

  /// Whether the values are written in row-major order, rather than column-major.
  [[nodiscard]] bool is_by_row() const { return format_ != FileFormat::matrix_market; }
  /// The name and the size of the member that holds the vectors, if the file is a zip file.
  [[nodiscard]] std::optional<std::pair<std::string, Count>> member() const;
  [[nodiscard]] std::string header() const;
  /// `parts` has each value's real part, followed by its imaginary part if complex. In row-major
  /// order, the first value is `position` values after the start of a row.
  [[nodiscard]] std::string encode(std::span<const double> parts, Count position) const;
  /// A lower bound on the file's size: its size if every value is zero.
  [[nodiscard]] Count fewest_bytes() const;

 private:
  [[nodiscard]] bool is_numpy() const {
    return format_ == FileFormat::npy || format_ == FileFormat::npz;
  }
  [[nodiscard]] std::string table_text(std::span<const double> parts, Count position) const;

  FileFormat format_;
  Count rows_;
  Count columns_;
  std::size_t parts_per_value_;
};

}  // namespace strake::detail
