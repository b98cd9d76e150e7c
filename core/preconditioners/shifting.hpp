#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "kernels/buffer.hpp"

namespace strake::detail {

/// The least row that the kernels of enqueue(place) put in that place with atomic_min. Waits.
template <class Enqueue>
std::optional<Index> first_failure_of(Device& device, Enqueue enqueue) {
  constexpr Index kNone = std::numeric_limits<Index>::max();
  auto place = Buffer<Index>::from_host(device, std::vector{kNone});
  enqueue(place.data());
  const Index row = place.to_host().front();
  return row != kNone ? std::optional(row) : std::nullopt;
}

struct Shifted {
  double shift = 0;
  std::optional<Index> failure;  ///< If no shift will do.
};

/// Calls factorise(shift, place of the first failure) with no shift, and then with growing ones.
template <class Factorise>
Shifted with_a_shift_if_needed(Device& device, Factorise factorise) {
  constexpr double kFirst = 0x1p-10;
  constexpr double kLast = 0x1p20;
  for (double shift = 0;; shift = std::max(kFirst, 4 * shift)) {
    const auto failure = first_failure_of(device, [&](Index* place) { factorise(shift, place); });
    if (!failure) return {shift, {}};
    if (shift >= kLast) return {0, failure};
  }
}

}  // namespace strake::detail
