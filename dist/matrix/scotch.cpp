#include "dist/matrix/scotch.hpp"

// Its header needs these first.
// clang-format off
#include <cstdint>
#include <cstdio>
#include <ptscotch.h>
// clang-format on

#include <algorithm>
#include <memory>

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

void check_scotch(int status) {
  if (status != 0) fail(ErrorCode::internal, "PT-Scotch failed; try the partition rows");
}

/// Calls an object's exit routine.
template <class Object>
std::unique_ptr<Object, void (*)(Object*)> ended_by(Object& object, void (*exit)(Object*)) {
  return {&object, exit};
}

/// The own vertices' edges in both directions, ascending and distinct.
std::vector<Edge> own_edges(HostCommunicator& comm, const Partition& vertices,
                            const std::vector<Edge>& given) {
  std::vector<std::vector<Edge>> outgoing(comm.size());
  for (const Edge& edge : given) {
    outgoing[vertices.owner(edge.from)].push_back(edge);
    outgoing[vertices.owner(edge.to)].push_back({edge.to, edge.from});
  }
  std::vector<Edge> edges;
  for (const auto& part : comm.all_to_all(std::move(outgoing)))
    edges.insert(edges.end(), part.begin(), part.end());
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace

std::vector<int> partition_graph(HostCommunicator& comm, const Partition& vertices,
                                 const std::vector<Edge>& edges) {
  const auto own = static_cast<SCOTCH_Num>(vertices.size(comm.rank()));
  // No array may be empty, as a null one means "absent", and the ranks must agree on that.
  std::vector<SCOTCH_Num> offsets(own + 1);
  std::vector<SCOTCH_Num> loads(own + 1, 1);
  std::vector<SCOTCH_Num> parts(own + 1);
  std::vector<SCOTCH_Num> neighbours;
  for (const Edge& edge : own_edges(comm, vertices, edges)) {
    ++loads[edge.from - vertices.first(comm.rank())];
    neighbours.push_back(static_cast<SCOTCH_Num>(edge.to));
  }
  neighbours.push_back(0);
  for (SCOTCH_Num i = 0; i < own; ++i) offsets[i + 1] = offsets[i] + loads[i] - 1;

  MpiHandle communicator;
  comm.duplicate_into(communicator);
  SCOTCH_Context context;
  SCOTCH_Dgraph graph;
  SCOTCH_Dgraph bound;
  SCOTCH_Strat strategy;
  // By default PT-Scotch calls MPI from its own threads, and draws new random numbers each time.
  check_scotch(SCOTCH_contextInit(&context));
  const auto context_end = ended_by(context, SCOTCH_contextExit);
  check_scotch(SCOTCH_contextThreadSpawn(&context, 1, nullptr));
  check_scotch(SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMDETERMINISTIC, 1));
  check_scotch(SCOTCH_contextRandomClone(&context));
  SCOTCH_contextRandomSeed(&context, 1);
  check_scotch(SCOTCH_dgraphInit(&graph, communicator.get()));
  const auto graph_end = ended_by(graph, SCOTCH_dgraphExit);
  check_scotch(SCOTCH_dgraphInit(&bound, communicator.get()));
  const auto bound_end = ended_by(bound, SCOTCH_dgraphExit);
  check_scotch(SCOTCH_stratInit(&strategy));
  const auto strategy_end = ended_by(strategy, SCOTCH_stratExit);
  comm.check_errors();

  check_scotch(SCOTCH_dgraphBuild(&graph, 0, own, own, offsets.data(), nullptr, loads.data(),
                                  nullptr, offsets.back(), offsets.back(), neighbours.data(),
                                  nullptr, nullptr));
  check_scotch(SCOTCH_contextBindDgraph(&context, &graph, &bound));
  check_scotch(SCOTCH_dgraphPart(&bound, comm.size(), &strategy, parts.data()));
  return {parts.begin(), parts.begin() + own};
}

}  // namespace strake::detail
