// Nested dissection. A separator splits the graph in two, and is eliminated after both sides, so no
// fill joins them. The sides are dissected in turn, as independent tasks, and small ones are
// ordered by minimum degree. The graph is that of the nodes: rows with the same neighbours are one
// vertex.
//
// The separators come from Scotch. METIS draws on the process's rand() and traps signals, so it can
// neither run on several threads reproducibly nor leave the caller's handlers alone.
#include "core/graphs/nested_dissection.hpp"

#include "core/graphs/minimum_degree.hpp"

#ifdef STRAKE_WITH_SCOTCH

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <exception>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "core/graphs/separator.hpp"
#include "kernels/random.hpp"

namespace strake::detail {
namespace {

/// Parts up to this size are not dissected. On finite-element meshes, smaller leaves saved at most
/// 3% of the fill and took much longer, and leaves of 4,000 added up to 9%.
constexpr Index kLeafVertices = 500;

/// Whether two adjacent vertices have the same other neighbours.
bool are_indistinguishable(const Graph& graph, Index u, Index v) {
  const auto others = [&](Index of, Index but) {
    return graph.row(of) | std::views::filter([but](Index w) { return w != but; });
  };
  return std::ranges::equal(others(u, v), others(v, u));
}

/// Indistinguishable vertices have equal hashes.
std::vector<std::uint64_t> hashes_of(const Graph& graph) {
  std::vector<std::uint64_t> hashes(graph.rows());
  each_piece(graph.rows(), [&](Index begin, Index end) {
    for (Index v = begin; v < end; ++v) {
      hashes[v] = splitmix64(v);
      for (const Index u : graph.row(v)) hashes[v] += splitmix64(u);
    }
  });
  return hashes;
}

/// The rows, by the part that they take in the dissection.
struct Nodes {
  std::vector<Index> isolated;  ///< They cause no fill, and come first.
  std::vector<Index> dense;     ///< They would be in every separator, and come last.
  Groups groups;                ///< The others.
};

Nodes nodes_of(const Graph& graph) {
  const Index n = graph.rows();
  // AMD's default bound for a dense row.
  const double most_neighbours = std::max(16.0, 10 * std::sqrt(n));
  const auto is_dense = [&](Index v) {
    return static_cast<double>(graph.row(v).size()) > most_neighbours;
  };
  const std::vector<std::uint64_t> hashes = hashes_of(graph);
  // This holds the first row of each row's node, until the nodes are numbered.
  std::vector<Index> of(n);
  each_piece(n, [&](Index begin, Index end) {
    for (Index v = begin; v < end; ++v) {
      const std::span<const Index> row = graph.row(v);
      if (is_dense(v) || std::ranges::all_of(row, is_dense)) {
        of[v] = kNoGroup;
        continue;
      }
      const auto twin = std::ranges::find_if(row, [&](Index u) {
        return u > v || (hashes[u] == hashes[v] && are_indistinguishable(graph, u, v));
      });
      of[v] = twin == row.end() ? v : std::min(v, *twin);
    }
  });
  std::vector<Index> isolated;
  std::vector<Index> dense;
  Index count = 0;
  for (Index v = 0; v < n; ++v) {
    if (of[v] == kNoGroup) {
      (is_dense(v) ? dense : isolated).push_back(v);
    } else {
      of[v] = of[v] == v ? count++ : of[of[v]];
    }
  }
  return {std::move(isolated), std::move(dense), Groups(std::move(of), count)};
}

/// Orders a graph's vertices in place. A part is a range of the order, and all its neighbours
/// outside it are in finished separators, so parts do not disturb each other.
class Dissector {
 public:
  Dissector(const Graph& graph, int levels)
      : order(graph.rows()),
        sizes((std::size_t{1} << levels) - 1),
        graph_(graph),
        levels_(levels),
        places_(graph.rows()) {
    std::iota(order.begin(), order.end(), 0);
#pragma omp taskgroup
    start({order, 0, 0});
    if (failure_) std::rethrow_exception(failure_);
  }

  std::vector<Index> order;
  std::vector<Index> sizes;

 private:
  static constexpr Index kInSeparator = -1;

  struct Part {
    std::span<Index> vertices;
    int depth;
    std::size_t position;  ///< From the left, among the parts of its depth.
  };

  void start(Part part) {
    if (part.vertices.empty()) return;
#pragma omp task firstprivate(part)
    try {
      if (!split(part)) finish(part);
    } catch (...) {
#pragma omp critical(strake_dissection)
      failure_ = std::current_exception();
    }
  }

  /// Returns false if the part is small, or has no separator.
  bool split(const Part& part) {
    const std::span<Index> vertices = part.vertices;
    for (Index k = 0; k < std::ssize(vertices); ++k) places_[vertices[k]] = k;
    if (std::ssize(vertices) <= (part.depth + 1 < levels_ ? 2 : kLeafVertices)) return false;
    const std::vector<Side> sides =
        part.depth == 0 ? find_separator(graph_) : find_separator(subgraph(vertices));
    const auto on = [&](Side side) {
      return [&, side](Index v) { return sides[places_[v]] == side; };
    };
    if (!has_two_sides(sides)) return false;
    const auto rest = std::ranges::stable_partition(vertices, on(Side::left));
    const std::span<Index> separator = std::ranges::stable_partition(rest, on(Side::right));
    for (const Index v : separator) places_[v] = kInSeparator;
    count({separator, part.depth, part.position});
    start({{vertices.begin(), rest.begin()}, part.depth + 1, 2 * part.position});
    start({{rest.begin(), separator.begin()}, part.depth + 1, 2 * part.position + 1});
    return true;
  }

  void finish(Part part) {
    const std::vector<Index> vertices(part.vertices.begin(), part.vertices.end());
    const auto own = static_cast<Index>(vertices.size());
    std::ranges::transform(minimum_degree_order(with_halo(vertices), own), part.vertices.begin(),
                           [&](Index k) { return vertices[k]; });
    for (; part.depth + 1 < levels_; ++part.depth) part.position *= 2;
    count(part);
  }

  /// Adds the part's rows to its node of the tree, or to the leaf that it lies below.
  void count(Part part) {
    if (levels_ == 0) return;
    Index rows = 0;
    for (const Index v : part.vertices) rows += graph_.weights[v];
    for (; part.depth >= levels_; --part.depth) part.position /= 2;
    Index& size = sizes[sizes.size() + 1 - (std::size_t{2} << part.depth) + part.position];
#pragma omp atomic
    size += rows;
  }

  [[nodiscard]] Graph subgraph(std::span<const Index> vertices) const {
    std::vector<Index> weights(vertices.size());
    HostPattern edges =
        listed_rows(static_cast<Index>(vertices.size()), [&](Index k, std::vector<Index>& columns) {
          weights[k] = graph_.weights[vertices[k]];
          for (const Index u : graph_.row(vertices[k])) {
            if (places_[u] != kInSeparator) columns.push_back(places_[u]);
          }
        });
    return {std::move(edges), std::move(weights)};
  }

  /// The vertices' rows, followed by an empty row for each of their neighbours in the separators.
  [[nodiscard]] HostPattern with_halo(std::span<const Index> vertices) const {
    std::unordered_map<Index, Index> halo;
    const auto place_of = [&](Index u) {
      if (places_[u] != kInSeparator) return places_[u];
      return halo.try_emplace(u, static_cast<Index>(vertices.size() + halo.size())).first->second;
    };
    HostPattern pattern;
    for (const Index v : vertices) {
      for (const Index u : graph_.row(v)) pattern.columns.push_back(place_of(u));
      pattern.offsets.push_back(pattern.entries());
    }
    pattern.offsets.insert(pattern.offsets.end(), halo.size(), pattern.entries());
    return pattern;
  }

  const Graph& graph_;
  int levels_;
  std::vector<Index> places_;  ///< Each vertex's place in its part, or kInSeparator.
  std::exception_ptr failure_;
};

Dissection dissect(const Graph& graph, int levels) {
  const Nodes nodes = nodes_of(graph);
  const bool shrinks = nodes.groups.members.rows() < graph.rows();
  const Graph smaller = shrinks ? contracted(graph, nodes.groups) : Graph();
  Dissector dissector(shrinks ? smaller : graph, levels);
  Dissection result{nodes.isolated, std::move(dissector.sizes)};
  result.order.reserve(graph.rows());
  for (const Index node : dissector.order) {
    for (const Index row : nodes.groups.members.row(node)) result.order.push_back(row);
  }
  result.order.insert(result.order.end(), nodes.dense.begin(), nodes.dense.end());
  if (levels > 0) {
    result.sizes.front() += static_cast<Index>(nodes.isolated.size());
    result.sizes.back() += static_cast<Index>(nodes.dense.size());
  }
  return result;
}

}  // namespace

Dissection nested_dissection(const HostPattern& a, int levels, int threads) {
  if (!has_own_scotch()) return {minimum_degree_order(a), {}};
  Dissection result;
  with_threads(threads, [&] { result = dissect(graph_of(a), levels); });
  return result;
}

Dissection nested_dissection(const Graph& graph, int levels, int threads) {
  if (!has_own_scotch()) return {minimum_degree_order(graph), {}};
  Dissection result;
  with_threads(threads, [&] { result = dissect(graph, levels); });
  return result;
}

}  // namespace strake::detail

#else

namespace strake::detail {

Dissection nested_dissection(const HostPattern& a, int /*levels*/, int /*threads*/) {
  return {minimum_degree_order(a), {}};
}

Dissection nested_dissection(const Graph& graph, int /*levels*/, int /*threads*/) {
  return {minimum_degree_order(graph), {}};
}

}  // namespace strake::detail

#endif
