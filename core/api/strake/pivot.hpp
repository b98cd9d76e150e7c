#pragma once

#include <cstdint>
#include <string_view>

namespace strake {

enum class PivotKind : std::int64_t {
  none,
  structural,  ///< The diagonal entry is missing.
  numerical,   ///< It is stored, and zero.
};

std::string_view to_string(PivotKind kind);

/// The lowest row whose diagonal is zero, if there is one.
struct [[nodiscard]] Pivot {
  std::int64_t row = -1;  ///< From 0.
  PivotKind kind = PivotKind::none;

  [[nodiscard]] bool is_zero() const { return kind != PivotKind::none; }
  bool operator==(const Pivot&) const = default;
};

}  // namespace strake
