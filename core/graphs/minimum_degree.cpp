// Approximate minimum degree, after Amestoy, Davis and Duff. An eliminated node becomes a clique,
// which stands for the fill among its members, and nodes that have become alike are merged.
#include "core/graphs/minimum_degree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace strake::detail {
namespace {

constexpr Index kNone = -1;

/// The nodes by degree, with the latest first.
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

class Elimination {
 public:
  explicit Elimination(const HostPattern& a) : nodes_(a.rows()), lists_(a.rows()) {
    for (Index i = 0; i < a.rows(); ++i) {
      nodes_[i].last_follower = i;
      for (const Index j : a.row(i)) {
        if (j == i) continue;
        nodes_[i].neighbours.push_back(j);
        nodes_[j].neighbours.push_back(i);
      }
    }
  }

  std::vector<Index> run() && {
    const std::vector<Index> hubs = set_hubs_aside();
    while (remaining_ > 0) eliminate(lists_.take_least());
    order_.insert(order_.end(), hubs.begin(), hubs.end());
    return std::move(order_);
  }

 private:
  struct Node {
    std::vector<Index> neighbours;  ///< Ascending; or, of a clique, its members.
    std::vector<Index> cliques;     ///< In the order of their making.
    Index weight = 1;               ///< The rows that it stands for; 0 once it is merged or gone.
    Index degree = 0;
    Index follower = kNone;
    Index last_follower = kNone;
    Index clique_weight = 0;  ///< Of its members. An absorbed clique has none of those left.
    Index outside = 0;        ///< The part of that which is not in the newest clique.
    Index seen_by = kNone;    ///< The last pivot to visit it.
  };

  /// They would come last anyway, and be updated at every step until then.
  std::vector<Index> set_hubs_aside() {
    const double most = std::max(16.0, 10 * std::sqrt(nodes_.size()));
    std::vector<Index> hubs;
    for (auto i = static_cast<Index>(nodes_.size()) - 1; i >= 0; --i) {
      std::vector<Index>& neighbours = nodes_[i].neighbours;
      std::ranges::sort(neighbours);
      neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
      nodes_[i].degree = static_cast<Index>(neighbours.size());
      if (nodes_[i].degree > most) {
        nodes_[i].weight = 0;
        hubs.push_back(i);
      } else {
        lists_.insert(i, nodes_[i].degree);
        ++remaining_;
      }
    }
    return hubs;
  }

  void eliminate(Index pivot) {
    Node& clique = nodes_[pivot];
    for (Index row = pivot; row != kNone; row = nodes_[row].follower) order_.push_back(row);
    remaining_ -= std::exchange(clique.weight, 0);
    gather_members(pivot);
    for (const Index member : clique.neighbours) {
      for (const Index other : nodes_[member].cliques) {
        Node& older = nodes_[other];
        if (std::exchange(older.seen_by, pivot) != pivot) older.outside = older.clique_weight;
        older.outside -= nodes_[member].weight;
      }
    }
    keyed_.clear();
    for (const Index member : clique.neighbours) keyed_.emplace_back(prune(member, pivot), member);
    merge_alike();
    std::erase_if(clique.neighbours, [&](Index member) { return nodes_[member].weight == 0; });
    for (const Index member : clique.neighbours) {
      Node& node = nodes_[member];
      node.degree = std::min(node.degree + clique.clique_weight, remaining_) - node.weight;
      lists_.insert(member, node.degree);
    }
  }

  void gather_members(Index pivot) {
    Node& clique = nodes_[pivot];
    std::vector<Index> members;
    const auto take = [&](const std::vector<Index>& candidates) {
      for (const Index candidate : candidates) {
        Node& node = nodes_[candidate];
        if (node.weight == 0 || std::exchange(node.seen_by, pivot) == pivot) continue;
        members.push_back(candidate);
        clique.clique_weight += node.weight;
        lists_.remove(candidate);
      }
    };
    take(clique.neighbours);
    for (const Index older : std::exchange(clique.cliques, {}))
      take(std::exchange(nodes_[older].neighbours, {}));
    clique.neighbours = std::move(members);
  }

  /// Drops what the new clique covers, and leaves the degree outside that clique. Returns a hash.
  Count prune(Index member, Index pivot) {
    Node& node = nodes_[member];
    Count degree = 0;
    std::erase_if(node.cliques, [&](Index other) {
      Node& older = nodes_[other];
      if (older.outside <= 0) older.neighbours = std::vector<Index>();
      if (older.neighbours.empty()) return true;
      degree += older.outside;
      return false;
    });
    std::erase_if(node.neighbours, [&](Index other) {
      if (nodes_[other].weight == 0 || nodes_[other].seen_by == pivot) return true;
      degree += nodes_[other].weight;
      return false;
    });
    node.cliques.push_back(pivot);
    node.degree = static_cast<Index>(std::min<Count>(node.degree, degree));
    return std::accumulate(
        node.cliques.begin(), node.cliques.end(),
        std::accumulate(node.neighbours.begin(), node.neighbours.end(), Count{0}));
  }

  void merge_alike() {
    std::ranges::sort(keyed_);
    for (auto first = keyed_.begin(); first != keyed_.end(); ++first) {
      Node& leader = nodes_[first->second];
      for (auto other = first + 1;
           leader.weight > 0 && other != keyed_.end() && other->first == first->first; ++other) {
        Node& twin = nodes_[other->second];
        if (twin.weight == 0 || twin.cliques != leader.cliques ||
            twin.neighbours != leader.neighbours)
          continue;
        leader.weight += std::exchange(twin.weight, 0);
        nodes_[std::exchange(leader.last_follower, twin.last_follower)].follower = other->second;
      }
    }
  }

  std::vector<Node> nodes_;
  DegreeLists lists_;
  Index remaining_ = 0;
  std::vector<std::pair<Count, Index>> keyed_;
  std::vector<Index> order_;
};

}  // namespace

std::vector<Index> minimum_degree_order(const HostPattern& a) { return Elimination(a).run(); }

}  // namespace strake::detail
