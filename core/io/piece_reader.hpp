#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/formats/assembly.hpp"
#include "core/io/header.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

/// A file's row lengths or column pointers are inconsistent. It has its own type so that the matrix
/// check can report it as a fault.
class OffsetError final : public Error {
 public:
  OffsetError(const std::string& message, Count faulty_line)
      : Error(ErrorCode::invalid_input, message), line(faulty_line) {}

  Count line;  ///< The row or column, from 0.
};

/// The base of all readers, which turns a file's records into entries a piece at a time. Each
/// off-diagonal entry of a symmetric file also yields its transpose, unless header.as_stored is
/// set.
template <class T>
class PieceReader {
 public:
  PieceReader(const PieceReader&) = delete;
  PieceReader& operator=(const PieceReader&) = delete;
  virtual ~PieceReader() = default;

  /// Returns the next piece of the entries, which is empty at the end.
  std::vector<Entry<T>> next_piece() {
    // A piece takes 6 to 8 MiB, which bounds the memory for routing it to other ranks.
    constexpr std::size_t kPieceEntries = std::size_t{1} << 18U;
    while (entries_.size() < kPieceEntries && read_record()) {
      ++records_;
      if (header_.records > Count{kPieceEntries}) entries_.reserve(kPieceEntries + 1);
    }
    return std::exchange(entries_, {});
  }

  /// The number of records so far, including those before this reader's start.
  [[nodiscard]] Count records() const { return records_; }
  /// The last line's number if the file ends in the middle of a number, and otherwise 0.
  [[nodiscard]] virtual Count unterminated_line() const { return 0; }

 protected:
  PieceReader(const Header& header, Count records_before)
      : header_(header), records_(records_before) {}

  [[nodiscard]] const Header& header() const { return header_; }

  /// Calls add() for the next record. Returns false at the end.
  virtual bool read_record() = 0;
  /// Throws invalid_input, naming the position last read.
  [[noreturn]] virtual void refuse(std::string_view why) const = 0;

  /// Checks an index that the file counts from `base`, and returns it counted from 0.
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
