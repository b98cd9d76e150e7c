#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/formats/assembly.hpp"
#include "core/io/header.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

/// A file's row lengths or column pointers are wrong: an error to a reader, a finding to a check.
class OffsetError final : public Error {
 public:
  OffsetError(const std::string& message, Count faulty_line)
      : Error(ErrorCode::invalid_input, message), line(faulty_line) {}

  Count line;  ///< The row or column, from 0.
};

/// Turns a file's records into entries, whatever its layout. A symmetric file's come with their
/// mirror images, unless the header asks for the entries as stored.
template <class T>
class PieceReader {
 public:
  PieceReader(const PieceReader&) = delete;
  PieceReader& operator=(const PieceReader&) = delete;
  virtual ~PieceReader() = default;

  /// A bounded piece of the entries; empty at the end.
  std::vector<Entry<T>> next_piece() {
    constexpr std::size_t kPieceEntries = std::size_t{1} << 18U;
    while (entries_.size() < kPieceEntries && read_record()) {
      ++records_;
      if (header_.records > Count{kPieceEntries}) entries_.reserve(kPieceEntries + 1);
    }
    return std::exchange(entries_, {});
  }

  /// The records so far, with those before the start.
  [[nodiscard]] Count records() const { return records_; }
  /// The line in whose last number the file ended, so that digits may be missing; else 0.
  [[nodiscard]] virtual Count unterminated_line() const { return 0; }

 protected:
  PieceReader(const Header& header, Count records_before)
      : header_(header), records_(records_before) {}

  [[nodiscard]] const Header& header() const { return header_; }

  /// Calls add() for the next record; false at the end.
  virtual bool read_record() = 0;
  /// Throws invalid_input, with the place last read.
  [[noreturn]] virtual void refuse(std::string_view why) const = 0;

  /// From 0, for an index that the file counts from `base`.
  [[nodiscard]] Count checked_index(Count index, Count base, Count size,
                                    std::string_view what) const {
    if ((index < base || index - base >= size) && !header_.as_stored) {
      refuse(fmt::format("the {} {} is outside {} to {}{}", what, index, base, size - 1 + base,
                         index == 0 && base == 1 ? "; the format counts from 1" : ""));
    }
    return index < base ? -1 : index - base;
  }

  void add(Count row, Count column, double real, double imaginary) {
    const T value = from_parts<T>(real, imaginary);
    entries_.push_back({row, column, value});
    if (header_.as_stored) return;
    const bool fits = header_.must_fit_single
                          ? is_finite(from_parts<Complex<float>>(real, imaginary))
                          : is_finite(value);
    if (!fits && (is_finite(value) || !header_.keeps_non_finite)) {
      refuse(fmt::format(
          "the value in row {}, column {} is NaN, infinite or too large for {} precision", row + 1,
          column + 1, header_.must_fit_single ? "single" : "double"));
    }
    const Symmetry symmetry = header_.symmetry;
    if (symmetry == Symmetry::general) return;
    if (row != column) {
      const T image = symmetry == Symmetry::skew        ? -value
                      : symmetry == Symmetry::hermitian ? conjugate(value)
                                                        : value;
      entries_.push_back({column, mirrored(row), image});
    } else if (symmetry == Symmetry::skew && !(value == T{})) {
      refuse(fmt::format("the header says skew-symmetric, but row {} has a nonzero diagonal entry",
                         row + 1));
    }
  }

 private:
  Header header_;
  Count records_;
  std::vector<Entry<T>> entries_;
};

}  // namespace strake::detail
