#pragma once

#include <vector>

#include "core/formats/host_csr.hpp"

namespace strake::detail {

/// The rows in an order of elimination that leaves little fill in the factors of A + Aᵀ.
std::vector<Index> minimum_degree_order(const HostPattern& a);

}  // namespace strake::detail
