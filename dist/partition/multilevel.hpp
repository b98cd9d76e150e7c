// The multilevel partition of a matrix's graph. Multigrid's aggregation coarsens the graph on the
// device until it is small. PT-Scotch partitions that on the hosts, so its 32-bit counts do not
// limit the matrix. On the way back, label propagation smooths the parts' boundaries on each level.
#pragma once

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Whether PT-Scotch is in the build, and the program has not brought another copy.
bool can_partition_graphs();

/// Collective. The rank that each own row should go to. The rows of a node stay together.
template <class T>
Buffer<Index> multilevel_parts(const DistMatrix<T>& matrix, int node_size);

}  // namespace strake::detail
