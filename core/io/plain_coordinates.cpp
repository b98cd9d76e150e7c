#include "core/io/plain_coordinates.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "kernels/cpu/huge_pages.hpp"

namespace strake::detail {
namespace {

/// Takes a line's fields from the left. Each function returns whether it found what it takes.
class PlainLine {
 public:
  explicit PlainLine(std::string_view line) : at_(line.data()), end_(at_ + line.size()) {
    skip_blanks();
  }

  [[nodiscard]] bool at_end() const { return at_ == end_; }

  /// The index in the file counts from 1 to `size`, and the result from 0.
  bool take_index(Count size, Count& index) {
    const char* stop = at_ + std::min<Count>(end_ - at_, 18);  // More digits could overflow.
    for (index = 0; at_ != stop && *at_ >= '0' && *at_ <= '9'; ++at_)
      index = 10 * index + (*at_ - '0');
    --index;
    return index >= 0 && index < size && end_field();
  }

  bool take_real(double limit, double& number) {
    const auto [end, error] = std::from_chars(at_, end_, number);
    at_ = end;
    return error == std::errc{} && std::fabs(number) <= limit && end_field();
  }

 private:
  void skip_blanks() {
    while (!at_end() && is_blank(*at_)) ++at_;
  }
  bool end_field() {
    if (at_end()) return true;
    if (!is_blank(*at_++)) return false;
    skip_blanks();
    return true;
  }

  const char* at_;
  const char* end_;
};

/// Adds a piece on huge pages, since the faults on small ones are a large share of the parse.
template <class T>
void add_piece(EntryPieces<T>& pieces, Count records) {
  // That is 24 or 32 MiB, so the unaligned ends are a small share.
  constexpr Count kMostEntries = Count{1} << 20U;
  std::vector<Entry<T>>& piece = pieces.emplace_back();
  piece.reserve(2 * std::clamp<Count>(records, 1, kMostEntries / 2));
  prefer_huge_pages(piece.data(), piece.capacity() * sizeof(Entry<T>));
}

}  // namespace

template <class T>
std::optional<Count> parse_plain_coordinates(LineReader& reader, const Header& header,
                                             EntryPieces<T>& pieces) {
  const double limit = header.must_fit_single ? std::numeric_limits<float>::max()
                                              : std::numeric_limits<double>::max();
  Count records = 0;
  for (std::string_view text; reader.next(text);) {
    PlainLine line(text);
    if (line.at_end()) continue;
    Count row = 0;
    Count column = 0;
    double real = 1;
    double imaginary = 0;
    const bool is_plain = line.take_index(header.rows, row) &&
                          (header.has_one_index || line.take_index(header.columns, column)) &&
                          (header.field == Field::pattern || line.take_real(limit, real)) &&
                          (header.field != Field::complex || line.take_real(limit, imaginary)) &&
                          line.at_end() && (header.symmetry != Symmetry::skew || row != column);
    if (!is_plain || ++records > header.records) return {};
    if (pieces.empty() || pieces.back().size() + 2 > pieces.back().capacity())
      add_piece(pieces, header.records);
    const T value = from_parts<T>(real, imaginary);
    pieces.back().push_back({row, column, value});
    if (header.symmetry == Symmetry::general || row == column) continue;
    const T image = header.symmetry == Symmetry::skew        ? -value
                    : header.symmetry == Symmetry::hermitian ? conjugate(value)
                                                             : value;
    pieces.back().push_back({column, mirrored(row), image});
  }
  return records;
}

#define STRAKE_INSTANTIATE(T)                                                       \
  template std::optional<Count> parse_plain_coordinates(LineReader&, const Header&, \
                                                        EntryPieces<T>&);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
