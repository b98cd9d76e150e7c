#include "dist/runtime/host_share.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace strake::detail {

CoreSet allowed_cores() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof(mask), &mask);
  CoreSet cores;
  for (std::size_t core = 0; core < cores.size(); ++core) cores[core] = CPU_ISSET(core, &mask) != 0;
  return cores;
}

int fair_threads(const std::vector<CoreSet>& cores_of_rank, int rank) {
  double share = 1e-6;  // So that three thirds make one.
  for (std::size_t core = 0; core < CoreSet().size(); ++core) {
    if (!cores_of_rank[rank][core]) continue;
    share +=
        1.0 / static_cast<double>(std::count_if(cores_of_rank.begin(), cores_of_rank.end(),
                                                [&](const CoreSet& set) { return set[core]; }));
  }
  return std::max(1, static_cast<int>(share));
}

std::size_t physical_memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

}  // namespace strake::detail
