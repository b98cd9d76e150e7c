// The lengths of a Cholesky factor's columns, without forming it. Row i of L is a subtree of the
// elimination tree: the union of the paths up to i from the columns of row i of A. Put +1 on each
// of those columns, −1 on the lowest common ancestor of each two that follow each other in
// postorder, and −1 on the parent of i. The sum over the descendants of j is then 1 if the subtree
// holds j, and else 0. With the marks of all rows at once, that sum is the length of column j.
#include "core/graphs/fill.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace strake::detail {
namespace {

constexpr Index kNoVertex = -1;

/// Each vertex's parent. All roots are children of an extra vertex, numbered last.
std::vector<Index> elimination_tree(const Graph& graph, std::span<const Index> order) {
  const Index n = graph.rows();
  std::vector<Index> parents(n, n);
  std::vector<Index> ancestors(n, kNoVertex);  // Shortcuts towards the roots, once eliminated.
  for (const Index v : order) {
    ancestors[v] = v;
    for (Index u : graph.row(v)) {
      while (ancestors[u] != kNoVertex && ancestors[u] != v) {
        const Index above = std::exchange(ancestors[u], v);
        if (above == u) parents[u] = v;
        u = above;
      }
    }
  }
  return parents;
}

std::vector<Index> postorder_of(const std::vector<Index>& parents, std::span<const Index> order) {
  std::vector<Index> sizes(parents.size() + 1, 1);
  for (const Index v : order) sizes[parents[v]] += sizes[v];
  std::vector<Index> postorder(parents.size());
  std::vector<Index> next(parents.size() + 1);  // Where a vertex's next child's subtree begins.
  for (auto v = order.rbegin(); v != order.rend(); ++v) {
    next[*v] = next[parents[*v]];
    next[parents[*v]] += sizes[*v];
    postorder[next[*v] + sizes[*v] - 1] = *v;
  }
  return postorder;
}

}  // namespace

FactorCounts count_fill(const Graph& graph, std::span<const Index> order) {
  const Index n = graph.rows();
  const std::vector<Index> parents = elimination_tree(graph, order);
  std::vector<Count> marks(n + 1);
  std::vector<Index> last_columns(n, kNoVertex);
  // A finished vertex links to its parent, so its links end at its common ancestor with the
  // present.
  std::vector<Index> links(n + 1);
  std::iota(links.begin(), links.end(), 0);
  const auto mark = [&](Index row, Index column) {
    ++marks[column];
    Index v = std::exchange(last_columns[row], column);
    if (v == kNoVertex) return;
    for (; links[v] != v; v = links[v]) links[v] = links[links[v]];
    --marks[v];
  };
  std::vector<Index> heights(n + 1);  // Of what lies below each vertex.
  FactorCounts fill;
  for (const Index j : postorder_of(parents, order)) {
    mark(j, j);
    for (const Index i : graph.row(j)) {
      if (links[i] == i) mark(i, j);
    }
    links[j] = parents[j];
    marks[parents[j]] += marks[j] - 1;
    heights[parents[j]] = std::max(heights[parents[j]], heights[j] + 1);
    fill.entries += marks[j];
    fill.operations += static_cast<double>(marks[j]) * static_cast<double>(marks[j]);
  }
  fill.height = heights[n];
  return fill;
}

}  // namespace strake::detail
