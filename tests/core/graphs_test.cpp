// Tests the host's matching, ordering and threshold factorisation against brute force.
#include <numeric>
#include <set>

#include "core/graphs/matching.hpp"
#include "core/graphs/minimum_degree.hpp"
#include "core/preconditioners/crout.hpp"
#include "tests/support/convert.hpp"
#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

template <class T>
HostCsr<T> on_host(const Reference& a) {
  HostCsr<T> csr;
  for (const auto& row : a.rows) {
    for (const auto& [j, value] : row) csr.append(static_cast<Index>(j), rounded<T>(value));
    csr.end_row();
  }
  return csr;
}

std::vector<Index> in_turn(Count size) {
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Returns the number of unmatched rows, and minus the logarithm of the matched entries' product.
template <class I>
std::pair<Index, double> cost_of(const Reference& a, const std::vector<I>& places) {
  std::pair<Index, double> cost;
  for (Count i = 0; i < a.size(); ++i) {
    const auto entry = a.rows[i].find(places[i]);
    if (entry == a.rows[i].end()) {
      ++cost.first;
    } else {
      cost.second -= static_cast<double>(std::log(entry->second.real()));
    }
  }
  return cost;
}

TEST(HostMatching, MaximisesTheDiagonalProductOverAllPermutations) {
  Random random(1, false);
  int perfect = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const Count n = 1 + random.below(6);
    Reference a(n, n);
    for (Count entry = random.below(5 * n); entry > 0; --entry)
      a.at(random.below(n), random.below(n)) = std::pow(3.0, random.below(9) - 4);
    std::vector<Index> places = in_turn(n);
    auto best = cost_of(a, places);
    while (std::next_permutation(places.begin(), places.end()))
      best = std::min(best, cost_of(a, places));

    const Matching found = match_largest(on_host<double>(a), 1000).value_or(Matching());
    ASSERT_TRUE(std::ranges::is_permutation(found.places, places));
    ASSERT_EQ(found.unmatched, best.first);
    if (best.first > 0) continue;
    ++perfect;
    EXPECT_NEAR(cost_of(a, found.places).second, best.second, 1e-12);
    for (Count i = 0; i < n; ++i) {
      for (const auto& [j, value] : a.rows[i]) {
        const auto log =
            static_cast<double>(std::log(value.real())) + found.row_logs[i] + found.column_logs[j];
        EXPECT_LE(j == found.places[i] ? std::abs(log) : log, 1e-12);
      }
    }
  }
  EXPECT_GT(perfect, 80);
}

TEST(HostMatching, GivesUpBeyondItsLimit) {
  // All rows have their largest entry in the first column, so most need a search.
  Reference a(20, 20);
  for (Count i = 0; i < a.size(); ++i) {
    for (Count j = 0; j < a.size(); ++j) a.at(i, j) = std::exp(-static_cast<double>(i * j) / 10);
  }
  EXPECT_FALSE(match_largest(on_host<double>(a), a.entries()));
  EXPECT_TRUE(match_largest(on_host<double>(a), a.size() * a.entries()));
}

/// Counts the entries below the diagonal of the Cholesky factor.
Count fill_of(const Reference& a, const std::vector<Index>& order) {
  std::vector<Index> positions(order.size());
  for (const Index k : in_turn(a.size())) positions[order[k]] = k;
  std::vector<std::set<Index>> below(a.size());
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) {
      if (j != i)
        below[std::min(positions[i], positions[j])].insert(std::max(positions[i], positions[j]));
    }
  }
  Count fill = 0;
  for (const std::set<Index>& column : below) {
    fill += std::ssize(column);
    if (!column.empty()) below[*column.begin()].insert(std::next(column.begin()), column.end());
  }
  return fill;
}

TEST(HostOrdering, MinimumDegreeLeavesLittleFill) {
  Random random(2, false);
  const auto least_fill = [](const Reference& a) {
    std::vector<Index> order = minimum_degree_order(on_host<double>(a));
    const Count fill = fill_of(a, order);
    std::ranges::sort(order);
    EXPECT_EQ(order, in_turn(a.size()));
    return fill;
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
    EXPECT_LE(least_fill(a), fill_of(a, in_turn(80)));
  }
}

using Z = Complex<double>;

/// Returns L·U − A.
Reference error_of_factors(const HostCsr<Z>& lu, const Reference& a) {
  Reference error = a.scaled(-1);
  for (Index i = 0; i < lu.rows(); ++i) {
    lu.each_entry(i, [&](Index k, Z left) {
      if (k > i) return;
      lu.each_entry(k, [&](Index j, Z right) {
        if (j >= k) error.at(i, j) += (k < i ? exact(left) : Exact(1)) * exact(right);
      });
    });
  }
  return error;
}

TEST(HostCrout, TheFactorisationErrorIsBoundedByTheDropTolerance) {
  Random random(3, true);
  for (const int sign : {0, 1, -1}) {
    const Reference a = random.dominant(120, sign != 0).scaled(sign < 0 ? -1 : 1);
    Index entries = std::numeric_limits<Index>::max();
    for (const double tolerance : {0.0, 1e-6, 1e-3}) {
      const auto lu =
          factor_by_threshold(on_host<Z>(a), {tolerance, 1 << 20, sign}).value_or(HostCsr<Z>());
      EXPECT_LT(lu.entries(), entries);
      entries = lu.entries();
      const Reference error = error_of_factors(lu, a);
      for (Count i = 0; i < a.size(); ++i) {
        for (const auto& [j, value] : error.rows[i]) {
          // No pivot or diagonal entry is above 33.
          EXPECT_LE(j == i && sign != 0 ? -sign * value.real() : std::abs(value),
                    33 * tolerance + 1e-13);
        }
      }
      EXPECT_FALSE(factor_by_threshold(on_host<Z>(a), {tolerance, lu.entries() - 1, sign}));
    }
  }
}

}  // namespace
}  // namespace strake::test
