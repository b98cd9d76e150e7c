#pragma once

#include <cstdint>
#include <set>

namespace strake::bench {

/// Counts this rank's MPI calls, as the profiling interface shows them.
struct Traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t collectives = 0;
  std::set<int> peers;
};

/// Counts into `traffic`, or stops if that is null.
void count_traffic(Traffic* traffic);

}  // namespace strake::bench
