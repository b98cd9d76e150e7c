#pragma once

#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// The slowest rank's. Each sends to the next and receives from the one before.
struct LinkTest {
  double sum_seconds;
  double exchange_seconds;  ///< Of one number.
  double bytes_per_second;
  bool is_right;  ///< All that arrived was as it was sent.
};

/// Collective, on two ranks or more.
LinkTest test_links(Runtime& runtime);

}  // namespace strake::detail
