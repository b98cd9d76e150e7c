// Approximate minimum degree (AMD) ordering, on the quotient graph. Each step eliminates a variable
// p of least degree, which becomes an element: a set Lₚ of variables that stands for the clique of
// fill among them. Variables with the same adjacency are merged into a supervariable. The external
// degree of each i in Lₚ is not computed exactly, but bounded by
//
//     min(remaining − |i|,  previous degree + |Lₚ \ i|,  |Aᵢ \ Lₚ| + |Lₚ \ i| + Σₑ |Lₑ \ Lₚ|)
//
// where Aᵢ holds the variables adjacent to i, and e runs over its other elements.
//
// After Amestoy, Davis and Duff, SIAM J. Matrix Anal. Appl. 17 (1996), as described in the
// documentation of SuiteSparse's AMD.
#include "core/graphs/minimum_degree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace strake::detail {
namespace {

constexpr Index kNone = -1;

/// A linked list of variables for each degree. Ties go to the variable that was inserted last.
class DegreeLists {
 public:
  explicit DegreeLists(Index nodes) : heads_(nodes + 1, kNone), links_(nodes) {}

  void insert(Index node, Index degree) {
    links_[node] = {kNone, heads_[degree], degree};
    if (heads_[degree] != kNone) links_[heads_[degree]].previous = node;
    heads_[degree] = node;
    least_ = std::min(least_, degree);
  }
  void remove(Index node) {
    const Link link = links_[node];
    (link.previous != kNone ? links_[link.previous].next : heads_[link.degree]) = link.next;
    if (link.next != kNone) links_[link.next].previous = link.previous;
  }
  Index take_least() {
    while (heads_[least_] == kNone) ++least_;
    const Index node = heads_[least_];
    remove(node);
    return node;
  }

 private:
  struct Link {
    Index previous;
    Index next;
    Index degree;
  };
  std::vector<Index> heads_;
  std::vector<Link> links_;
  Index least_ = 0;
};

class QuotientGraph {
 public:
  explicit QuotientGraph(const HostPattern& a) : nodes_(a.rows()), lists_(a.rows()) {
    for (Index i = 0; i < a.rows(); ++i) {
      nodes_[i].last_merged = i;
      for (const Index j : a.row(i)) {
        if (j == i) continue;
        nodes_[i].neighbours.push_back(j);
        nodes_[j].neighbours.push_back(i);
      }
    }
  }

  std::vector<Index> run() && {
    const std::vector<Index> dense_rows = set_dense_rows_aside();
    while (remaining_ > 0) eliminate(lists_.take_least());
    order_.insert(order_.end(), dense_rows.begin(), dense_rows.end());
    return std::move(order_);
  }

 private:
  struct Node {
    std::vector<Index> neighbours;  ///< Aᵢ of a variable, ascending, or Lₑ of an element.
    std::vector<Index> elements;    ///< The adjacent elements, oldest first.
    Index weight = 1;               ///< The supervariable's size, or 0 once merged or eliminated.
    Index degree = 0;
    Index next_merged = kNone;
    Index last_merged = kNone;
    Index element_weight = 0;   ///< |Lₑ|. An absorbed element has an empty Lₑ.
    Index external_weight = 0;  ///< |Lₑ \ Lₚ| for the current pivot p.
    Index seen_by = kNone;      ///< The last pivot to visit it.
  };

  /// Dense rows are ordered last, where they would end up anyway after slowing every step. The
  /// threshold max(16, 10·√n) is the default of SuiteSparse's AMD.
  std::vector<Index> set_dense_rows_aside() {
    const double dense_degree = std::max(16.0, 10 * std::sqrt(nodes_.size()));
    std::vector<Index> dense_rows;
    for (auto i = static_cast<Index>(nodes_.size()) - 1; i >= 0; --i) {
      std::vector<Index>& neighbours = nodes_[i].neighbours;
      std::ranges::sort(neighbours);
      neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
      nodes_[i].degree = static_cast<Index>(neighbours.size());
      if (nodes_[i].degree > dense_degree) {
        nodes_[i].weight = 0;
        dense_rows.push_back(i);
      } else {
        lists_.insert(i, nodes_[i].degree);
        ++remaining_;
      }
    }
    return dense_rows;
  }

  void eliminate(Index pivot) {
    Node& element = nodes_[pivot];
    for (Index row = pivot; row != kNone; row = nodes_[row].next_merged) order_.push_back(row);
    remaining_ -= std::exchange(element.weight, 0);
    form_element(pivot);
    for (const Index member : element.neighbours) {
      for (const Index other : nodes_[member].elements) {
        Node& older = nodes_[other];
        if (std::exchange(older.seen_by, pivot) != pivot)
          older.external_weight = older.element_weight;
        older.external_weight -= nodes_[member].weight;
      }
    }
    hashed_.clear();
    for (const Index member : element.neighbours)
      hashed_.emplace_back(prune(member, pivot), member);
    merge_indistinguishable();
    std::erase_if(element.neighbours, [&](Index member) { return nodes_[member].weight == 0; });
    for (const Index member : element.neighbours) {
      Node& node = nodes_[member];
      node.degree = std::min(node.degree + element.element_weight, remaining_) - node.weight;
      lists_.insert(member, node.degree);
    }
  }

  /// Forms Lₚ from the pivot's adjacent variables and elements, and absorbs those elements.
  void form_element(Index pivot) {
    Node& element = nodes_[pivot];
    std::vector<Index> members;
    const auto take = [&](const std::vector<Index>& candidates) {
      for (const Index candidate : candidates) {
        Node& node = nodes_[candidate];
        if (node.weight == 0 || std::exchange(node.seen_by, pivot) == pivot) continue;
        members.push_back(candidate);
        element.element_weight += node.weight;
        lists_.remove(candidate);
      }
    };
    take(element.neighbours);
    for (const Index older : std::exchange(element.elements, {}))
      take(std::exchange(nodes_[older].neighbours, {}));
    element.neighbours = std::move(members);
  }

  /// Removes from a variable's lists what the new element covers, and absorbs any element that is a
  /// subset of it (aggressive absorption). It leaves the degree outside Lₚ in `degree`, and returns
  /// a hash of the lists, by which indistinguishable variables are found.
  Count prune(Index member, Index pivot) {
    Node& node = nodes_[member];
    Count degree = 0;
    std::erase_if(node.elements, [&](Index other) {
      Node& older = nodes_[other];
      if (older.external_weight <= 0) older.neighbours = std::vector<Index>();
      if (older.neighbours.empty()) return true;
      degree += older.external_weight;
      return false;
    });
    std::erase_if(node.neighbours, [&](Index other) {
      if (nodes_[other].weight == 0 || nodes_[other].seen_by == pivot) return true;
      degree += nodes_[other].weight;
      return false;
    });
    node.elements.push_back(pivot);
    node.degree = static_cast<Index>(std::min<Count>(node.degree, degree));
    return std::accumulate(
        node.elements.begin(), node.elements.end(),
        std::accumulate(node.neighbours.begin(), node.neighbours.end(), Count{0}));
  }

  void merge_indistinguishable() {
    std::ranges::sort(hashed_);
    for (auto first = hashed_.begin(); first != hashed_.end(); ++first) {
      Node& principal = nodes_[first->second];
      for (auto other = first + 1;
           principal.weight > 0 && other != hashed_.end() && other->first == first->first;
           ++other) {
        Node& candidate = nodes_[other->second];
        if (candidate.weight == 0 || candidate.elements != principal.elements ||
            candidate.neighbours != principal.neighbours)
          continue;
        principal.weight += std::exchange(candidate.weight, 0);
        nodes_[std::exchange(principal.last_merged, candidate.last_merged)].next_merged =
            other->second;
      }
    }
  }

  std::vector<Node> nodes_;
  DegreeLists lists_;
  Index remaining_ = 0;
  std::vector<std::pair<Count, Index>> hashed_;
  std::vector<Index> order_;
};

}  // namespace

std::vector<Index> minimum_degree_order(const HostPattern& a) { return QuotientGraph(a).run(); }

}  // namespace strake::detail
