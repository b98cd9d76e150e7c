#pragma once

#include <numeric>
#include <vector>

#include "tests/support/convert.hpp"

namespace strake::test {

/// The order 0, 1, 2 and so on.
inline std::vector<Index> in_turn(Count size) {
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace strake::test
