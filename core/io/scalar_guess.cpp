#include "core/io/scalar_guess.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

namespace strake::detail {
namespace {

constexpr std::uint64_t kWithoutSigns = 0x7fffffff'7fffffff;

/// Eight bytes, interpreted both as a double and as a complex float.
struct Readings {
  explicit Readings(std::uint64_t bits)
      : high(static_cast<std::uint32_t>(bits >> 32U)),
        low(static_cast<std::uint32_t>(bits)),
        as_double(std::fabs(std::bit_cast<double>(bits))),
        real(std::fabs(std::bit_cast<float>(high))),
        imaginary(std::fabs(std::bit_cast<float>(low))) {}

  std::uint32_t high;
  std::uint32_t low;
  double as_double;
  float real;
  float imaginary;
};

/// The significant decimal digits of the shortest text that reads back exactly.
template <class Number>
std::ptrdiff_t digits(Number number) {
  std::array<char, 32> text{};
  char* end =
      std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::scientific)
          .ptr;
  return std::count_if(text.data(), std::find(text.data(), end, 'e'),
                       [](char letter) { return letter != '.'; });
}

/// The exponent of a normal number's lowest set bit.
int lowest_bit(double number) {
  const auto significand = static_cast<std::uint64_t>(std::scalbn(number, 52 - std::ilogb(number)));
  return std::ilogb(number) - 52 + std::countr_zero(significand);
}

/// A heuristic score, roughly log₂ of how much more likely these bytes are in a complex file than
/// in a real one. The low half of a double is noise, so read as an imaginary part it can have any
/// magnitude, whereas a true imaginary part is usually near the real part's.
double evidence_for_complex(const Readings& value) {
  // The scores are rough odds: 2¹² to 1 for a pattern that is rarely a
  // coincidence, and 1 to 2⁴ for an implausible imaginary part.
  constexpr double kStrong = 12;
  constexpr double kImplausible = -4;
  if (!std::isnormal(value.imaginary)) return kImplausible;
  if (value.real == 0) return kStrong;  // The double would be subnormal.
  const int gap = std::ilogb(value.imaginary) - std::ilogb(value.real);
  if (std::countr_zero(value.low) >= 29) {  // Widening a float to a double leaves 29 zero bits.
    if (std::abs(gap) > 24) return -kStrong;
    return digits(value.real) <= 3 ? kStrong : 0;
  }
  if (std::countr_zero(value.low) < 20 && digits(value.as_double) <= 12) return -kStrong;
  if (gap > 32 && value.imaginary > 1e9) return kImplausible;
  if (gap < -64) return -1;  // Rounding can leave an imaginary part that small.
  return (std::abs(gap) <= 8 ? 3.5 : 0.25) + (digits(value.imaginary) <= 3 ? 8 : 0);
}

/// The total score. Doubles that differ only by rounding share a high half, and thirds or sevenths
/// share a low half. Such values are not independent evidence, so each group counts once.
double evidence_for_complex(const std::vector<Readings>& ascending) {
  struct Votes {
    double sum = 0;
    int count = 0;
  };
  std::map<std::uint32_t, Votes> by_low_half;
  const Readings* previous = nullptr;
  for (const Readings& value : ascending) {
    if (value.imaginary == 0 || (previous != nullptr && previous->high == value.high)) continue;
    previous = &value;
    Votes& votes = by_low_half[std::bit_cast<std::uint32_t>(value.imaginary) >> 19U];
    votes.sum += evidence_for_complex(value);
    ++votes.count;
  }
  double evidence = 0;
  for (const auto& [half, votes] : by_low_half) evidence += votes.sum / votes.count;
  return evidence;
}

/// The number of bits needed to write all the numbers in one fixed-point format.
template <class Number>
int places(const std::vector<Readings>& ascending, Number Readings::*reading) {
  int lowest = std::numeric_limits<int>::max();
  for (const Readings& value : ascending) lowest = std::min(lowest, lowest_bit(value.*reading));
  return std::ilogb(ascending.back().*reading) - lowest;
}

/// Whether the values with a zero low half look more natural as floats. Such a double is also a
/// complex float with no imaginary part: the doubles 512 and 1/128 are the floats 4 and 1.
bool suit_singles(std::vector<Readings> ascending, bool has_double_ones) {
  std::erase_if(ascending, [](const Readings& value) {
    return value.imaginary != 0 || !std::isnormal(value.real) || value.real == value.as_double;
  });
  if (ascending.empty()) return false;
  const auto is_round_only_as_single = [](const Readings& value) {
    const std::ptrdiff_t of_single = digits(value.real);
    return of_single <= 3 && digits(value.as_double) > (of_single == 1 ? 1 : 10);
  };
  // A computed float fills the high half, whereas a computed double would spill into the low one.
  const auto fills_the_high_half = [](const Readings& value) {
    const bool is_small_integer = value.as_double < 1e10 && lowest_bit(value.as_double) >= 0;
    const bool is_extreme = std::abs(std::ilogb(value.as_double)) > 64;
    return std::countr_zero(value.high) < (is_extreme ? 12 : 4) && !is_small_integer;
  };
  if (std::ranges::all_of(ascending, is_round_only_as_single)) return true;
  if (has_double_ones) return false;
  return 2 * std::ranges::count_if(ascending, fills_the_high_half) > std::ssize(ascending) ||
         places(ascending, &Readings::real) + 3 <= places(ascending, &Readings::as_double);
}

/// Whether ±1 occurs as a double, and at least as often as it does as a float.
bool favours_double_ones(std::span<const std::uint64_t> values) {
  const auto count = [&](std::uint64_t one) {
    return std::ranges::count_if(values,
                                 [&](std::uint64_t bits) { return (bits & kWithoutSigns) == one; });
  };
  const std::uint64_t single_one = std::uint64_t{std::bit_cast<std::uint32_t>(1.0F)} << 32U;
  return count(std::bit_cast<std::uint64_t>(1.0)) >= std::max<std::ptrdiff_t>(count(single_one), 1);
}

}  // namespace

ScalarGuess guess_scalar(std::span<const std::uint64_t> values) {
  std::vector<std::uint64_t> distinct(values.begin(), values.end());
  for (std::uint64_t& bits : distinct) bits &= ~(std::uint64_t{1} << 63U);
  std::ranges::sort(distinct);
  std::vector<Readings> ascending(distinct.begin(), std::unique(distinct.begin(), distinct.end()));
  std::erase_if(ascending, [](const Readings& value) { return !std::isfinite(value.real); });
  const double evidence = evidence_for_complex(ascending);
  // Few builds of PETSc use complex floats, so that verdict needs much more evidence than real.
  if (evidence >= 32) return ScalarGuess::complex;
  if (evidence <= -8) return ScalarGuess::real;
  return evidence > 5 || suit_singles(ascending, favours_double_ones(values))
             ? ScalarGuess::ambiguous
             : ScalarGuess::likely_real;
}

}  // namespace strake::detail
