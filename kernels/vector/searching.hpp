#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// starts[i] is the position of the first of the ascending keys that is at least i·step.
template <class Key>
struct FindStarts {
  const Key* keys;
  Index size;
  Count step;
  Index* starts;

  STRAKE_HD void operator()(Count i) const { starts[i] = first_at_least(keys, 0, size, i * step); }
};

}  // namespace strake::detail
