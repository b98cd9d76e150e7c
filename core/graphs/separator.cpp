#include "core/graphs/separator.hpp"

// Its header needs these first.
// clang-format off
#include <cstdint>
#include <cstdio>
#include <scotch.h>
// clang-format on

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <mutex>

#include "core/linked_copy.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The graph and the strategy are valid, so only an allocation can fail.
void check_scotch(int status) {
  if (status != 0) fail(ErrorCode::out_of_memory, "out of memory in Scotch's ordering");
}

/// One of Scotch's objects, between its init and its exit routine.
template <class Object, int (*kInit)(Object*), void (*kExit)(Object*)>
class Scoped {
 public:
  Scoped() { check_scotch(kInit(&object_)); }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { kExit(&object_); }
  Object* get() { return &object_; }

 private:
  Object object_{};
};

class Strategy : public Scoped<SCOTCH_Strat, SCOTCH_stratInit, SCOTCH_stratExit> {
 public:
  explicit Strategy(const char* text) { check_scotch(SCOTCH_stratGraphPartOvl(get(), text)); }
};

/// A graph in a context of one thread and a fixed seed.
class BoundGraph {
 public:
  explicit BoundGraph(const Graph& graph)
      : offsets_(graph.offsets.begin(), graph.offsets.end()),
        neighbours_(graph.columns.begin(), graph.columns.end()),
        weights_(graph.weights.begin(), graph.weights.end()) {
    {
      static std::mutex mutex;  // A context begins with Scotch's global generator.
      const std::scoped_lock lock(mutex);
      context_ = std::make_unique<Context>();
      check_scotch(SCOTCH_contextRandomClone(context_->get()));
    }
    SCOTCH_contextRandomSeed(context_->get(), 1);
    check_scotch(SCOTCH_contextThreadSpawn(context_->get(), 1, nullptr));
    check_scotch(SCOTCH_contextOptionSetNum(context_->get(), SCOTCH_OPTIONNUMDETERMINISTIC, 1));
    check_scotch(SCOTCH_graphBuild(plain_.get(), 0, graph.rows(), offsets_.data(), nullptr,
                                   weights_.data(), nullptr, graph.entries(), neighbours_.data(),
                                   nullptr));
    check_scotch(SCOTCH_contextBindGraph(context_->get(), plain_.get(), bound_.get()));
  }
  SCOTCH_Graph* get() { return bound_.get(); }

 private:
  using Context = Scoped<SCOTCH_Context, SCOTCH_contextInit, SCOTCH_contextExit>;
  using Handle = Scoped<SCOTCH_Graph, SCOTCH_graphInit, SCOTCH_graphExit>;

  // These are copies, since Scotch may have been built with wider integers.
  std::vector<SCOTCH_Num> offsets_;
  std::vector<SCOTCH_Num> neighbours_;
  std::vector<SCOTCH_Num> weights_;
  std::unique_ptr<Context> context_;
  Handle plain_;
  Handle bound_;
};

struct Candidate {
  std::vector<Side> sides;
  Count weight = 0;  ///< Of the separator. It is the largest possible if a side is empty.
};

Candidate separate(const Graph& graph, Strategy& strategy) {
  std::vector<SCOTCH_Num> parts(graph.rows());
  check_scotch(SCOTCH_graphPartOvl(BoundGraph(graph).get(), 2, strategy.get(), parts.data()));
  Candidate found{std::vector<Side>(parts.size())};
  for (Index v = 0; v < graph.rows(); ++v) {
    found.sides[v] = static_cast<Side>(parts[v]);
    if (found.sides[v] == Side::separator) found.weight += graph.weights[v];
  }
  if (!has_two_sides(found.sides)) found.weight = std::numeric_limits<Count>::max();
  return found;
}

/// The lighter of two separators, each refined by Fiduccia and Mattheyses's moves. One is grown on
/// the graph coarsened to 100 vertices. The other is a level of a breadth-first search, which finds
/// the diagonal cuts of a grid, and nearly halves the work on a seven-point cube.
std::vector<Side> scotch_separator(const Graph& graph) {
  static std::array strategies{
      Strategy("r{sep=m{rat=0.8,vert=100,low=h{pass=5}f{bal=0.3},asc=f{bal=0.3,move=100}}}"),
      Strategy("r{sep=g{pass=3}f{bal=0.3,move=100}}")};
  std::array<Candidate, 2> found;
  each_task(2, [&](Index k) { found[k] = separate(graph, strategies[k]); });
  return std::move(std::ranges::min_element(found, {}, &Candidate::weight)->sides);
}

}  // namespace

bool has_own_scotch() {
  static const bool is_own =
      is_linked_copy(reinterpret_cast<void (*)()>(SCOTCH_graphInit), "SCOTCH_graphInit");
  return is_own;
}

bool has_two_sides(const std::vector<Side>& sides) {
  return std::ranges::find(sides, Side::left) != sides.end() &&
         std::ranges::find(sides, Side::right) != sides.end();
}

/// Shares out whole components if that is even enough, since Scotch might cut one needlessly.
std::vector<Side> find_separator(const Graph& graph) {
  std::vector<Side> sides(graph.rows(), Side::separator);
  Count left = 0;
  Count right = 0;
  std::vector<Index> component;
  for (Index seed = 0; seed < graph.rows(); ++seed) {
    if (sides[seed] != Side::separator) continue;
    sides[seed] = left <= right ? Side::left : Side::right;
    component = {seed};
    for (std::size_t k = 0; k < component.size(); ++k) {
      for (const Index u : graph.row(component[k])) {
        if (sides[u] != Side::separator) continue;
        sides[u] = sides[seed];
        component.push_back(u);
      }
    }
    (sides[seed] == Side::left ? left : right) += std::ssize(component);
  }
  // A ratio of three keeps the depth of the tree logarithmic.
  return std::max(left, right) <= 3 * std::min(left, right) ? sides : scotch_separator(graph);
}

}  // namespace strake::detail
