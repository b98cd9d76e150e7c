// The storage formats by name, and the arrays that each has. docs/formats.md draws them.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/formats/layouts.hpp"

namespace strake::detail {

enum class Family { compressed, coordinate, list, ell, block, dense };

/// A family with its parameters; a name is a preset of them.
struct Format {
  /// Such as "csr", "sellp:8:8" or "gebsc:2x3:col".
  static Format parse(std::string_view text);
  static std::vector<std::string_view> names();

  std::string name = "csr";  ///< The full spelling, with all parameters.
  Family family = Family::compressed;
  bool by_column = false;        ///< The compressed lines are columns, or block columns.
  bool has_row_indices = false;  ///< Row indices are stored as well as row offsets.

  Index slice_height = 0;  ///< Of the ELL family; 0 for all rows in one slice.
  Index alignment = 1;
  bool has_own_widths = false;
  bool has_lengths = false;
  bool diagonal_first = false;

  BlockShape block{};

  /// True for the formats that other programs use too: plain CSR, CSC, COO, ELL and the block
  /// family.
  [[nodiscard]] bool is_checkable() const;
  [[nodiscard]] bool zero_is_fill() const {
    return family == Family::block || family == Family::dense;
  }
};

/// The arrays of indices that a format may have.
enum ArrayPart : int { kOffsets, kRowIndices, kColumnIndices, kLengths, kLinks, kPartCount };

/// The format and dimensions, which determine the sizes of a matrix's arrays.
struct Shape {
  Format format{};
  Index rows = 0;
  Index columns = 0;
  Count slots = 0;  ///< The number of stored entries, including padding, or of blocks.
  Index width = 0;  ///< The width of an ELL matrix whose slices all have the same.
  int base = 0;

  /// The number of rows, columns, slices, block rows or block columns that the offsets delimit.
  [[nodiscard]] Index lines() const;
  /// How many values an index along a line can take.
  [[nodiscard]] Index line_length() const;
  [[nodiscard]] Index slice_height() const {
    return format.slice_height > 0 ? format.slice_height : std::max(rows, 1);
  }
  /// The part that holds the indices along a line.
  [[nodiscard]] ArrayPart index_part() const {
    return format.by_column ? kRowIndices : kColumnIndices;
  }
  [[nodiscard]] Count size_of(ArrayPart part) const;
  [[nodiscard]] Count value_count() const { return slots * format.block.size(); }
};

/// A non-owning view of a matrix's arrays.
template <class T>
struct Arrays : Shape {
  std::array<const Index*, kPartCount> parts{};
  const T* values = nullptr;

  [[nodiscard]] Offsets<> offsets() const {
    return {parts[kOffsets], lines(), static_cast<Index>(slots)};
  }
  [[nodiscard]] const Index* indices() const { return parts[index_part()]; }
  /// The format must be CSR with base 0.
  [[nodiscard]] CsrView<T> as_csr() const {
    return {rows, static_cast<Index>(slots), parts[kOffsets], indices(), values, nullptr};
  }
};

}  // namespace strake::detail
