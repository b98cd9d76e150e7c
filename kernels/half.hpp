// Half precision, in which the fine levels of multigrid store their matrices. Nothing is computed
// in it.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// A number below 4 in magnitude, kept as an IEEE binary16 of kScale times its value. It is never
/// subnormal, so it has 11 significant bits down to 2⁻²⁸, and is zero below that.
struct Half {
  static constexpr float kScale = 0x1p14F;
  std::uint16_t bits;

  /// Rounds to the nearest. A larger magnitude, or a NaN, gives the largest number.
  static STRAKE_HD Half of(float value) {
    const float scaled = kScale * value;
    std::uint32_t word = 0;
    memcpy(&word, &scaled, sizeof(word));
    const std::uint32_t rounded = ((word & ~kSign) + (1U << (kShift - 1))) >> kShift;
    constexpr std::uint32_t kLeastNormal = 0x400;
    constexpr std::uint32_t kLargest = 0x7bff;
    if (rounded < kRebias + kLeastNormal) return {0};
    const std::uint32_t size = rounded - kRebias < kLargest ? rounded - kRebias : kLargest;
    return {static_cast<std::uint16_t>((word & kSign) >> 16U | size)};
  }

  /// kScale times the value whose bits are the low half of `word`.
  static STRAKE_HD float scaled_value(std::uint32_t word) {
    float value = 0;
#ifdef __CUDA_ARCH__
    asm("{.reg .b16 low, high; mov.b32 {low, high}, %1; cvt.f32.f16 %0, low;}"
        : "=f"(value)
        : "r"(word));
#else
    // The mask stands for a branch, which would keep a CPU from vectorising.
    const std::uint32_t unless_zero = 0U - static_cast<std::uint32_t>(word != 0);
    const std::uint32_t wide =
        ((word << 16U & kSign) | ((word & 0x7fffU) + kRebias) << kShift) & unless_zero;
    memcpy(&value, &wide, sizeof(value));
#endif
    return value;
  }
  [[nodiscard]] STRAKE_HD float value() const { return scaled_value(bits) / kScale; }

 private:
  static constexpr std::uint32_t kSign = 0x80000000U;
  static constexpr unsigned kShift = 13;  ///< The further bits in the fraction of a float.
  static constexpr std::uint32_t kRebias = (127U - 15U) << 10U;
};

}  // namespace strake::detail
