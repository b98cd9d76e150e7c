// Measures the transport's latency and bandwidth, and checks that it delivers data intact.
#pragma once

#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// The slowest rank's timings. In an exchange, each rank sends to the next one in a ring.
struct LinkTest {
  double sum_seconds;
  double exchange_seconds;  ///< For a message of one double.
  double bytes_per_second;
  bool is_right;  ///< All data arrived intact.
};

/// This is collective, and needs at least two ranks.
LinkTest test_links(Runtime& runtime);

}  // namespace strake::detail
