// Runs an ordering, whose libraries cannot be interrupted, so that a set-up can still be stopped.
#pragma once

#include <memory>

#include "core/formats/host_csr.hpp"
#include "core/stop_check.hpp"

namespace strake::detail {

/// Local. Returns order(pattern). A stop abandons that call, so `order` must own what it touches.
template <class Order>
auto run_ordering(HostPattern pattern, Order order) {
  // No host is expected to order faster than this.
  constexpr double kSecondsPerEntry = 2e-8;
  const auto given = std::make_shared<const HostPattern>(std::move(pattern));
  const auto found = std::make_shared<decltype(order(*given))>();
  run_uninterruptible("the ordering", kSecondsPerEntry * given->entries(),
                      [given, found, order] { *found = order(*given); });
  return std::move(*found);
}

}  // namespace strake::detail
