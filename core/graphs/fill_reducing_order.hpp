#pragma once

#include <vector>

#include "core/formats/host_csr.hpp"
#include "core/graphs/fill.hpp"

namespace strake::detail {

struct FillReducingOrder {
  std::vector<Index> order;  ///< The row that is eliminated at each step.
  FactorCounts fill;
};

/// Orders A + Aᵀ for a complete factorisation: by minimum degree if that leaves little work, and
/// else by the better of that and nested dissection. The number of threads does not change it.
FillReducingOrder fill_reducing_order(const HostPattern& a, int threads);

}  // namespace strake::detail
