#include "dist/matrix/value_range.hpp"

#include <algorithm>

#include "kernels/vector/range.hpp"

namespace strake::detail {
namespace {

constexpr double kLargestSingle = std::numeric_limits<float>::max();
/// Underflow changes a remainder by up to 2⁻¹⁵⁰. In a row of this size, that is a relative 2⁻⁴⁰.
constexpr double kLeastRow = 0x1p-110;

template <class T>
const char* fault_in_words(T value) {
  if (is_finite(value)) return "is too large for single precision";
  return std::isnan(real_part(value)) || std::isnan(imaginary_part(value)) ? "is NaN"
                                                                           : "is infinite";
}

template <class W>
bool is_too_small(std::span<const W> row) {
  const auto is_tiny = [](W value) { return parts_are_within(value, kLeastRow); };
  const auto is_exact = [](W value) { return is_zero(rounding_error(value)); };
  return std::ranges::all_of(row, is_tiny) && !std::ranges::all_of(row, is_exact);
}

}  // namespace

VectorCheck::VectorCheck(Device& device) : totals_(device, CountOutOfRange<double>::kSums) {}

template <class T>
void VectorCheck::require_within(const DistVectors<T>& vectors, double most,
                                 std::string_view name) {
  Device& device = vectors.runtime.device();
  reduce(device, vectors.values.size(), CountOutOfRange<T>{vectors.values.data(), 0, most},
         totals_.data());
  double too_large = 0;
  device.transfer(&too_large, totals_.data(), sizeof(too_large));
  if (too_large == 0) return;

  const std::vector<T> values = vectors.values.to_host();
  const auto found =
      std::ranges::find_if_not(values, [&](T value) { return parts_are_within(value, most); });
  const Count place = found - values.begin();
  const Count rows = vectors.local_rows();
  fail(ErrorCode::invalid_input, "row {}{} of {} {}", vectors.first_row() + place % rows + 1,
       vectors.columns > 1 ? fmt::format(", column {}", place / rows + 1) : "", name,
       fault_in_words(*found));
}

template <class W>
bool is_in_single_range(Device& device, const Buffer<W>& values) {
  const auto outside = reduce_to_host(device, values.size(),
                                      CountOutOfRange<W>{values.data(), kLeastRow, kLargestSingle});
  return outside[0] + outside[1] == 0;
}

template <class W>
void require_single_range(const GlobalRows<W>& rows, Count first_row) {
  const std::vector<Index> offsets = rows.offsets.to_host();
  const std::vector<W> values = rows.values.to_host();
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index e = offsets[i]; e < offsets[i + 1]; ++e) {
      if (parts_are_within(values[e], kLargestSingle)) continue;
      fail(ErrorCode::invalid_input, "the entry in row {}, column {} {}", first_row + i + 1,
           rows.columns.to_host(e, 1).front() + 1, fault_in_words(values[e]));
    }
    if (is_too_small(std::span(values).subspan(offsets[i], offsets[i + 1] - offsets[i]))) {
      fail(ErrorCode::invalid_input,
           "the entries in row {} are too small for single precision; scale that row, or use "
           "double precision",
           first_row + i + 1);
    }
  }
}

#define STRAKE_INSTANTIATE(T) \
  template void VectorCheck::require_within(const DistVectors<T>&, double, std::string_view);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)
#define STRAKE_INSTANTIATE_WIDE(W)                             \
  template bool is_in_single_range(Device&, const Buffer<W>&); \
  template void require_single_range(const GlobalRows<W>&, Count);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE_WIDE)

}  // namespace strake::detail
