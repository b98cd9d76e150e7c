#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// Where the multiples of `step` start among ascending keys.
template <class Key>
struct FindStarts {
  const Key* keys;
  Index size;
  Count step;
  Index* starts;

  STRAKE_HD void operator()(Count i) const { starts[i] = first_at_least(keys, 0, size, i * step); }
};

}  // namespace strake::detail
