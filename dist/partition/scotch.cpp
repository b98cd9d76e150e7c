#include "dist/partition/scotch.hpp"

// Its header needs these first.
// clang-format off
#include <cstdint>
#include <cstdio>
#include <ptscotch.h>
// clang-format on

#include <algorithm>
#include <memory>
#include <numeric>

#include "dist/runtime/long_call.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

void check_scotch(int status) {
  if (status != 0) fail(ErrorCode::internal, "PT-Scotch failed; try the partition rows");
}

/// An object of Scotch's, with the routine that ends it once it has been initialised.
template <class Object>
struct Owned {
  void ends_with(void (*exit)(Object*)) { end = {&object, exit}; }

  Object object;
  std::unique_ptr<Object, void (*)(Object*)> end{nullptr, nullptr};
};

/// All that the partitioning touches. An abandoned call keeps it alive.
struct Partitioning {
  std::vector<SCOTCH_Num> offsets;
  std::vector<SCOTCH_Num> loads;
  std::vector<SCOTCH_Num> parts;
  std::vector<SCOTCH_Num> neighbours;
  std::vector<SCOTCH_Num> edge_loads;
  MpiHandle communicator;
  Owned<SCOTCH_Context> context;
  Owned<SCOTCH_Dgraph> graph;
  Owned<SCOTCH_Dgraph> bound;
  Owned<SCOTCH_Strat> strategy;

  void run(SCOTCH_Num vertices, int ranks) {
    check_scotch(SCOTCH_dgraphBuild(&graph.object, 0, vertices, vertices, offsets.data(), nullptr,
                                    loads.data(), nullptr, offsets.back(), offsets.back(),
                                    neighbours.data(), nullptr, edge_loads.data()));
    check_scotch(SCOTCH_contextBindDgraph(&context.object, &graph.object, &bound.object));
    check_scotch(SCOTCH_dgraphPart(&bound.object, ranks, &strategy.object, parts.data()));
  }
};

/// The own vertices' edges in both directions, ascending and distinct.
std::vector<Edge> own_edges(HostCommunicator& comm, const Partition& vertices,
                            const std::vector<Edge>& given) {
  std::vector<std::vector<Edge>> outgoing(comm.size());
  for (const Edge& edge : given) {
    outgoing[vertices.owner(edge.from)].push_back(edge);
    outgoing[vertices.owner(edge.to)].push_back({edge.to, edge.from, edge.weight});
  }
  std::vector<Edge> edges;
  for (const auto& part : comm.all_to_all(std::move(outgoing)))
    edges.insert(edges.end(), part.begin(), part.end());
  const auto ends = [](const Edge& edge) { return std::pair(edge.from, edge.to); };
  std::ranges::sort(edges, {}, ends);
  std::vector<Edge> distinct;
  for (const Edge& edge : edges) {
    if (distinct.empty() || ends(distinct.back()) != ends(edge))
      distinct.push_back({edge.from, edge.to, 0});
    distinct.back().weight += edge.weight;
  }
  return distinct;
}

}  // namespace

std::vector<Count> partition_graph(HostCommunicator& comm, const Partition& vertices,
                                   const std::vector<double>& weights,
                                   const std::vector<Edge>& edges) {
  const auto own = static_cast<SCOTCH_Num>(vertices.size(comm.rank()));
  const std::vector<Edge> both_ways = own_edges(comm, vertices, edges);
  // PT-Scotch adds up all loads in 32 bits, so heavy weights are scaled down.
  constexpr double kMostLoad = 1 << 28;
  std::array totals{std::reduce(weights.begin(), weights.end()),
                    static_cast<double>(own + std::ssize(both_ways))};
  comm.sum_each(totals);
  if (totals[1] >= 4 * kMostLoad) {
    fail(ErrorCode::invalid_input,
         "the matrix's graph does not coarsen to under 2^30 edges; try the partition rows");
  }
  const auto load_of = [scale = std::min(kMostLoad / totals[0], 1.0)](double weight) {
    return std::max(static_cast<SCOTCH_Num>(weight * scale), SCOTCH_Num{1});
  };

  const auto shared = std::make_shared<Partitioning>();
  auto& [offsets, loads, parts, neighbours, edge_loads, communicator, context, graph, bound,
         strategy] = *shared;
  // No array may be empty, as a null one means "absent", and the ranks must agree on that.
  offsets.resize(own + 1);
  loads.resize(own + 1);
  parts.resize(own + 1);
  std::ranges::transform(weights, loads.begin(), load_of);
  for (const Edge& edge : both_ways) {
    ++offsets[edge.from - vertices.first(comm.rank()) + 1];
    neighbours.push_back(static_cast<SCOTCH_Num>(edge.to));
    edge_loads.push_back(load_of(edge.weight));
  }
  neighbours.push_back(0);
  edge_loads.push_back(0);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  comm.duplicate_into(communicator);
  // By default PT-Scotch calls MPI from its own threads, and draws new random numbers each time.
  check_scotch(SCOTCH_contextInit(&context.object));
  context.ends_with(SCOTCH_contextExit);
  check_scotch(SCOTCH_contextThreadSpawn(&context.object, 1, nullptr));
  check_scotch(SCOTCH_contextOptionSetNum(&context.object, SCOTCH_OPTIONNUMDETERMINISTIC, 1));
  check_scotch(SCOTCH_contextRandomClone(&context.object));
  SCOTCH_contextRandomSeed(&context.object, 1);
  check_scotch(SCOTCH_dgraphInit(&graph.object, communicator.get()));
  graph.ends_with(SCOTCH_dgraphExit);
  check_scotch(SCOTCH_dgraphInit(&bound.object, communicator.get()));
  bound.ends_with(SCOTCH_dgraphExit);
  check_scotch(SCOTCH_stratInit(&strategy.object));
  strategy.ends_with(SCOTCH_stratExit);

  // No core is expected to partition faster than this.
  constexpr double kSecondsForEdge = 1e-7;
  run_long_call(comm, {"PT-Scotch", kSecondsForEdge * offsets.back(), true},
                [shared, own, ranks = comm.size()] { shared->run(own, ranks); });
  return {parts.begin(), parts.begin() + own};
}

}  // namespace strake::detail
