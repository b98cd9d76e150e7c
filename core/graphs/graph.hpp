// Undirected graphs on the host, and the loops that build them. The loops run as OpenMP tasks, on
// the threads of an enclosing with_threads(). No result depends on the number of threads.
#pragma once

#include <functional>
#include <vector>

#include "core/formats/host_csr.hpp"

namespace strake::detail {

/// Each edge is listed at both its ends, and no vertex is its own neighbour.
struct Graph : HostPattern {
  std::vector<Index> weights;  ///< The number of a matrix's rows that each vertex stands for.
};

/// Runs `body` on the calling thread, while the others take its tasks.
void with_threads(int threads, const std::function<void()>& body);

/// Calls work(k) for each k below `tasks`, and waits for all.
void each_task(Index tasks, const std::function<void(Index)>& work);

/// Calls work(begin, end) on pieces of [0, n) that depend on n alone.
void each_piece(Index n, const std::function<void(Index, Index)>& work);

/// Builds a pattern from list(i, columns), which must append the columns of row i.
HostPattern listed_rows(Index rows, const std::function<void(Index, std::vector<Index>&)>& list);

/// The graph of A + Aᵀ, with ascending neighbours. A's rows may be unsorted, and have duplicates.
Graph graph_of(const HostPattern& a);

constexpr Index kNoGroup = -1;

/// Disjoint sets of vertices.
struct Groups {
  Groups(std::vector<Index> group_of_each, Index count);

  std::vector<Index> of;  ///< Each vertex's group, or kNoGroup.
  HostPattern members;    ///< A row for each group.
};

/// The graph with a vertex for each group, and without the vertices that are in none.
Graph contracted(const Graph& graph, const Groups& groups);

}  // namespace strake::detail
