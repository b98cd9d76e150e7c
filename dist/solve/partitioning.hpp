// Decides whether the solver works on a copy of the matrix with a smaller halo.
#pragma once

#include <strake/options.hpp>

#include "dist/matrix/repartition.hpp"
#include "dist/problem/problem.hpp"

namespace strake::detail {

/// Collective, and quick. Whether to call choose_partition.
template <class T>
bool tries_graph_partition(Problem<T>& problem, const Options& options);

/// Collective. That copy, or null to solve on the rows as they are distributed.
template <class T>
std::unique_ptr<Repartition<T>> choose_partition(Problem<T>& problem, const Options& options);

}  // namespace strake::detail
