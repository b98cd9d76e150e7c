#include "core/graphs/graph.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <iterator>
#include <utility>

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The rows in a task. They take some 100 µs, beside which the task costs little.
constexpr Index kPiece = 4096;

/// Sorts the elements from `first` on, and drops their duplicates.
void make_distinct(std::vector<Index>& list, std::ptrdiff_t first) {
  const auto begin = list.begin() + first;
  if (!std::is_sorted(begin, list.end())) std::sort(begin, list.end());
  list.erase(std::unique(begin, list.end()), list.end());
}

/// A stable counting sort. list(add) is called twice, and must call add(row, column).
template <class List>
HostPattern bucketed(Index rows, List list) {
  return bucket_entries<char>(
      rows, [&](auto add) { list([&](Index row, Index column) { add(row, column, 0); }); });
}

}  // namespace

void with_threads(int threads, const std::function<void()>& body) {
  std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
#pragma omp master
  try {
    body();
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

void each_task(Index tasks, const std::function<void(Index)>& work) {
  std::vector<std::exception_ptr> failures(tasks);
#pragma omp taskloop default(shared) if (tasks > 1)
  for (Index task = 0; task < tasks; ++task) {
    try {
      work(task);
    } catch (...) {
      failures[task] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void each_piece(Index n, const std::function<void(Index, Index)>& work) {
  each_task(static_cast<Index>(ceil_div(n, kPiece)), [&](Index piece) {
    const Index begin = piece * kPiece;
    work(begin, begin + std::min(kPiece, n - begin));
  });
}

HostPattern listed_rows(Index rows, const std::function<void(Index, std::vector<Index>&)>& list) {
  HostPattern pattern;
  pattern.offsets.resize(rows + 1);
  std::vector<std::vector<Index>> pieces(rows / kPiece + 1);
  each_piece(rows, [&](Index begin, Index end) {
    std::vector<Index> columns;
    for (Index i = begin; i < end; ++i) {
      list(i, columns);
      pattern.offsets[i + 1] = static_cast<Index>(columns.size());
    }
    pieces[begin / kPiece] = std::move(columns);
  });
  std::vector<Count> starts{0};
  for (const std::vector<Index>& piece : pieces)
    starts.push_back(starts.back() + std::ssize(piece));
  pattern.columns.resize(to_index(starts.back(), "edges of the matrix's graph"));
  each_piece(rows, [&](Index begin, Index end) {
    const auto start = static_cast<Index>(starts[begin / kPiece]);
    std::ranges::copy(pieces[begin / kPiece], pattern.columns.begin() + start);
    for (Index i = begin; i < end; ++i) pattern.offsets[i + 1] += start;
  });
  return pattern;
}

Graph graph_of(const HostPattern& a) {
  const Index n = a.rows();
  HostPattern given = listed_rows(n, [&](Index i, std::vector<Index>& columns) {
    const auto first = std::ssize(columns);
    for (const Index j : a.row(i)) {
      if (j != i) columns.push_back(j);
    }
    make_distinct(columns, first);
  });
  const HostPattern one_way = listed_rows(n, [&](Index i, std::vector<Index>& columns) {
    for (const Index j : given.row(i)) {
      if (!std::ranges::binary_search(given.row(j), i)) columns.push_back(j);
    }
  });
  if (one_way.entries() > 0) {
    const HostPattern missing = bucketed(n, [&](auto add) {
      for (Index i = 0; i < n; ++i) {
        for (const Index j : one_way.row(i)) add(j, i);
      }
    });
    given = listed_rows(n, [&](Index i, std::vector<Index>& columns) {
      std::ranges::merge(given.row(i), missing.row(i), std::back_inserter(columns));
    });
  }
  return {std::move(given), std::vector<Index>(n, 1)};
}

Groups::Groups(std::vector<Index> group_of_each, Index count)
    : of(std::move(group_of_each)), members(bucketed(count, [&](auto add) {
        for (Index v = 0; v < std::ssize(of); ++v) {
          if (of[v] != kNoGroup) add(of[v], v);
        }
      })) {}

Graph contracted(const Graph& graph, const Groups& groups) {
  std::vector<Index> weights(groups.members.rows());
  HostPattern edges = listed_rows(groups.members.rows(), [&](Index g, std::vector<Index>& columns) {
    const auto first = std::ssize(columns);
    // A small cache catches most duplicates, and leaves the sort little to do.
    std::array<Index, 64> seen{};
    seen.fill(kNoGroup);
    for (const Index v : groups.members.row(g)) {
      weights[g] += graph.weights[v];
      for (const Index u : graph.row(v)) {
        const Index h = groups.of[u];
        if (h != g && h != kNoGroup && std::exchange(seen[h % seen.size()], h) != h)
          columns.push_back(h);
      }
    }
    make_distinct(columns, first);
  });
  return {std::move(edges), std::move(weights)};
}

}  // namespace strake::detail
