// Tests the orderings that reduce fill, against symbolic elimination with sets.
#include <bit>
#include <set>

#include "core/graphs/fill_reducing_order.hpp"
#include "core/graphs/minimum_degree.hpp"
#include "core/graphs/nested_dissection.hpp"
#include "dist/partition/scotch.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/orders.hpp"
#include "tests/support/world.hpp"

namespace strake::test {
namespace {

/// Each entry becomes a full block. The columns descend, since no ordering may need them sorted.
HostPattern pattern_of(const Reference& a, Index block = 1) {
  HostPattern pattern;
  for (Index i = 0; i < a.size() * block; ++i) {
    const auto& row = a.rows[i / block];
    for (auto entry = row.rbegin(); entry != row.rend(); ++entry) {
      for (Index k = 0; k < block; ++k)
        pattern.columns.push_back(static_cast<Index>(entry->first) * block + k);
    }
    pattern.offsets.push_back(pattern.entries());
  }
  return pattern;
}

/// The inverse of the order, which is expected to be a permutation.
std::vector<Index> steps_of(const HostPattern& a, const std::vector<Index>& order) {
  std::vector<Index> steps(a.rows(), -1);
  for (Index k = 0; k < a.rows(); ++k) steps.at(order.at(k)) = k;
  EXPECT_EQ(std::ssize(order), a.rows());
  EXPECT_EQ(std::ranges::count(steps, -1), 0);
  return steps;
}

FactorCounts eliminate(const HostPattern& a, const std::vector<Index>& order) {
  const std::vector<Index> steps = steps_of(a, order);
  std::vector<std::set<Index>> below(a.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (const Index j : a.row(i)) {
      if (j != i) below[std::min(steps[i], steps[j])].insert(std::max(steps[i], steps[j]));
    }
  }
  FactorCounts fill;
  std::vector<Index> heights(a.rows(), 1);
  for (Index k = 0; k < a.rows(); ++k) {
    const Count length = std::ssize(below[k]) + 1;
    fill.entries += length;
    fill.operations += static_cast<double>(length * length);
    fill.height = std::max(fill.height, heights[k]);
    if (below[k].empty()) continue;
    const Index parent = below[k].extract(below[k].begin()).value();
    below[parent].merge(below[k]);
    heights[parent] = std::max(heights[parent], heights[k] + 1);
  }
  return fill;
}

Count off_diagonal_fill(const HostPattern& a, const std::vector<Index>& order) {
  return eliminate(a, order).entries - a.rows();
}

/// Expects every entry to join a node of the tree to itself or to one of its ancestors.
void expect_separator_tree(const HostPattern& a, const Dissection& found, int levels) {
  const std::vector<Index> steps = steps_of(a, found.order);
  const unsigned nodes = (1U << static_cast<unsigned>(levels)) - 1;
  ASSERT_EQ(found.sizes.size(), nodes);
  std::vector<unsigned> owners;  // The root is 1, and the children of k are 2k and 2k + 1.
  const std::function<void(unsigned)> visit = [&](unsigned k) {
    if (k > nodes) return;
    visit(2 * k);
    visit(2 * k + 1);
    const unsigned width = std::bit_floor(k);
    owners.insert(owners.end(), found.sizes[nodes + 1 - 2 * width + (k - width)], k);
  };
  visit(1);
  ASSERT_EQ(std::ssize(owners), a.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (const Index j : a.row(i)) {
      const unsigned upper = std::min(owners[steps[i]], owners[steps[j]]);
      unsigned lower = std::max(owners[steps[i]], owners[steps[j]]);
      while (lower > upper) lower /= 2;
      ASSERT_EQ(lower, upper) << i << ", " << j;
    }
  }
}

TEST(HostOrdering, TheCountOfFillIsExact) {
  Random random(1, false);
  for (int trial = 0; trial < 100; ++trial) {
    const HostPattern a = pattern_of(random.sparse(trial, trial, 1 + trial % 5, 80));
    std::vector<Index> order = in_turn(trial);
    for (Index k = 1; k < trial; ++k) std::swap(order[k], order[random.below(k + 1)]);
    const FactorCounts counted = count_fill(graph_of(a), order);
    const FactorCounts expected = eliminate(a, order);
    EXPECT_EQ(counted.entries, expected.entries);
    EXPECT_EQ(counted.operations, expected.operations);
    EXPECT_EQ(counted.height, expected.height);
  }
}

TEST(HostOrdering, MinimumDegreeLeavesLittleFill) {
  Random random(2, false);
  const auto least_fill = [](const Reference& a) {
    return off_diagonal_fill(pattern_of(a), minimum_degree_order(pattern_of(a)));
  };
  Reference tree(500, 500);
  for (Count i = 1; i < 500; ++i) tree.at(i, random.below(i)) = 1;
  EXPECT_EQ(least_fill(tree), 499);
  EXPECT_EQ(least_fill(arrow(random, 3000)), 2999);
  EXPECT_EQ(least_fill(Reference(7, 7)), 0);
  // A banded ordering of a k × k grid fills about k³ entries.
  EXPECT_LT(least_fill(shuffled(random, laplace2d(60))), 60 * 60 * 60 * 3 / 10);
  for (int trial = 0; trial < 50; ++trial) {
    const Reference a = random.sparse(80, 80, 2 + trial % 6, 80);
    EXPECT_LE(least_fill(a), off_diagonal_fill(pattern_of(a), in_turn(80)));
  }
}

TEST(HostOrdering, DissectionGivesASeparatorTreeOfAnyPattern) {
  if (!kScotchBuilt) GTEST_SKIP() << "there is no Scotch";
  Random random(3, false);
  for (int trial = 0; trial < 60; ++trial) {
    const Count n = trial < 10 ? trial : 5 * trial;
    Reference a = random.sparse(n, n, 1 + trial % 4, 1 + trial);
    for (Count j = 0; trial % 5 == 0 && j < n; ++j) a.at(n / 2, j) = 1;
    const HostPattern pattern = pattern_of(a, 1 + trial % 3);
    const int levels = 1 + trial % 7;
    expect_separator_tree(pattern, nested_dissection(pattern, levels, 1), levels);
  }
}

TEST(HostOrdering, DissectionCutsAGridAlongALineOfNodes) {
  if (!kScotchBuilt) GTEST_SKIP() << "there is no Scotch";
  const HostPattern a = pattern_of(laplace2d(50), 3);
  const Dissection found = nested_dissection(a, 2, 2);
  expect_separator_tree(a, found, 2);
  EXPECT_LE(found.sizes[2], 3 * 55);
  EXPECT_GE(std::min(found.sizes[0], found.sizes[1]), a.rows() / 3);
  const std::vector<Index> steps = steps_of(a, found.order);
  for (Index i = 0; i < a.rows(); ++i) ASSERT_EQ(steps[i], steps[i - i % 3] + i % 3);
}

TEST(HostOrdering, DissectionDoesNotDependOnTheThreads) {
  Random random(4, false);
  const HostPattern a = pattern_of(shuffled(random, laplace2d(100)));
  const Dissection alone = nested_dissection(a, 4, 1);
  for (const int threads : {2, 5}) {
    const Dissection together = nested_dissection(a, 4, threads);
    EXPECT_EQ(together.order, alone.order);
    EXPECT_EQ(together.sizes, alone.sizes);
  }
}

TEST(HostOrdering, DissectionLeavesNoFillInADiagonalOrAnArrow) {
  Random random(5, false);
  const HostPattern diagonal = pattern_of(Reference(3000, 3000));
  EXPECT_EQ(off_diagonal_fill(diagonal, nested_dissection(diagonal, 0, 1).order), 0);
  const HostPattern a = pattern_of(shuffled(random, arrow(random, 3000)));
  EXPECT_EQ(off_diagonal_fill(a, nested_dissection(a, 0, 1).order), 2999);
}

TEST(HostOrdering, DissectionCutsNoneOfManySmallComponents) {
  Reference stars(7000, 7000);
  for (Count i = 0; i < 7000; ++i) stars.at(i, i - i % 200) = 1;
  const HostPattern a = pattern_of(stars);
  EXPECT_EQ(off_diagonal_fill(a, nested_dissection(a, 0, 1).order), 7000 - 35);
}

TEST(HostOrdering, ACubeIsDissectedAndASmallSquareIsNot) {
  if (!kScotchBuilt) GTEST_SKIP() << "there is no Scotch";
  const HostPattern square = pattern_of(laplace2d(30));
  EXPECT_EQ(fill_reducing_order(square, 2).order, minimum_degree_order(graph_of(square)));
  const HostPattern cube = pattern_of(grid_laplacian({22, 22, 22}));
  EXPECT_LT(fill_reducing_order(cube, 2).fill.operations,
            0.8 * count_fill(graph_of(cube), minimum_degree_order(cube)).operations);
}

}  // namespace
}  // namespace strake::test
