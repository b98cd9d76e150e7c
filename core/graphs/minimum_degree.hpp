#pragma once

#include <vector>

#include "core/formats/host_csr.hpp"

namespace strake::detail {

/// Returns an approximate minimum degree ordering of A + Aᵀ, which reduces the fill in its factors.
std::vector<Index> minimum_degree_order(const HostPattern& a);

/// Orders only the first `own` rows. The others are their halo, which counts in their degrees and
/// will be eliminated later.
std::vector<Index> minimum_degree_order(const HostPattern& a, Index own);

}  // namespace strake::detail
