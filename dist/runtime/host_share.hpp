// How the ranks on one host divide its cores and memory.
#pragma once

#include <bitset>
#include <cstddef>
#include <vector>

namespace strake::detail {

using CoreSet = std::bitset<1024>;

/// The cores that this process may run on.
CoreSet allowed_cores();

/// Each core is divided evenly among the ranks that may run on it. At least 1.
int fair_threads(const std::vector<CoreSet>& cores_of_rank, int rank);

std::size_t physical_memory_bytes();

}  // namespace strake::detail
