// Tests the host's matching and threshold factorisation against brute force.
#include "core/graphs/matching.hpp"
#include "core/preconditioners/crout.hpp"
#include "tests/support/convert.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/orders.hpp"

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
