// Tests the matching across ranks, and the subdomains of ilut that are built on it.
#include "dist/matrix/auction.hpp"

#include <numeric>
#include <set>

#include "dist/matrix/host_rows.hpp"
#include "dist/matrix/neighbourhood.hpp"
#include "tests/support/dist_matrices.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/trees.hpp"

namespace strake::test {
namespace {

/// Three random entries in each row, which leave it structurally singular.
Reference scattered(Random& random, Count n) {
  Reference a(n, n);
  for (Count i = 0; i < 3 * n; ++i) a.at(i / 3, random.below(n)) = 1;
  return a;
}

Reference with_a_matching(Random& random, Reference a) {
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) = 1;
  for (Count i = 1; i < a.size(); ++i) std::swap(a.rows[i], a.rows[random.below(i + 1)]);
  return a;
}

/// A grid with no diagonal, whose rows can be matched only if the side is even.
Reference hollow_grid(Count side) {
  Reference a = laplace2d(side);
  for (Count i = 0; i < a.size(); ++i) a.rows[i].erase(i);
  return a;
}

Reference with_random_sizes(Random& random, Reference a) {
  for (auto& row : a.rows) {
    for (auto& entry : row) entry.second = std::pow(1.01, random.below(1000) - 500);
  }
  return a;
}

/// Counts the rows from which a plain depth-first search finds no augmenting path.
Count naive_unmatched(const Reference& a) {
  std::vector<Count> holders(a.size(), -1);
  std::set<Count> seen;
  const auto augments = [&](const auto& self, Count row) -> bool {
    for (const auto& [j, value] : a.rows[row]) {
      if (!seen.insert(j).second || (holders[j] >= 0 && !self(self, holders[j]))) continue;
      holders[j] = row;
      return true;
    }
    return false;
  };
  Count unmatched = 0;
  for (Count i = 0; i < a.size(); ++i) {
    seen.clear();
    if (!augments(augments, i)) ++unmatched;
  }
  return unmatched;
}

/// Scaled entries of at most 1.14, with ones on the matching, prove that no other matching has a
/// product larger than 1.14ⁿ times its own.
void expect_nearly_best(const Reference& a, const Partition& owners) {
  const DistMatrix<double> matrix = dist_matrix<double>(a, owners, owners);
  const HostRows<double> rows(matrix);
  const Matching found = match_by_auction(comm(), owners, rows, rows.halo);
  const std::vector<Count> places = comm().concatenate(found.places);
  const std::vector<double> row_logs = comm().concatenate(found.row_logs);
  const std::vector<double> column_logs = comm().concatenate(found.column_logs);
  const std::set<Count> distinct(places.begin(), places.end());
  ASSERT_EQ(std::ssize(distinct), a.size());
  ASSERT_TRUE(*distinct.begin() == 0 && *distinct.rbegin() == a.size() - 1);
  Count missing = 0;
  for (Count i = 0; i < a.size(); ++i) missing += a.rows[i].contains(places[i]) ? 0 : 1;
  EXPECT_EQ(found.unmatched, missing);
  ASSERT_EQ(found.unmatched, naive_unmatched(a));
  for (Count i = 0; i < a.size() && missing == 0; ++i) {
    for (const auto& [j, value] : a.rows[i]) {
      const auto log = static_cast<double>(std::log(value.real())) + row_logs[i] + column_logs[j];
      EXPECT_LE(j == places[i] ? std::abs(log) : log - std::log(1.14), 1e-9);
    }
  }
}

TEST(Auction, MatchesAllRowsThatCanBeAndNearlyBest) {
  Random random(1, false);
  for (const Reference& a :
       {scattered(random, 200), with_a_matching(random, scattered(random, 200)), hollow_grid(12),
        hollow_grid(13), with_a_matching(random, tridiagonal(100, 1, 1, 1))})
    expect_nearly_best(with_random_sizes(random, a), random_partition(random, a.size()));
}

TEST(Auction, TakesTinyMatricesWithEmptyRowsAndColumns) {
  Random random(2, false);
  for (int trial = 0; trial < 20; ++trial) {
    const Count n = 1 + random.below(6);
    Reference a(n, n);
    for (Count entry = random.below(4 * n); entry > 0; --entry)
      a.at(random.below(n), random.below(n)) = 1 + random.below(2);
    expect_nearly_best(a, random_partition(random, n));
  }
}

TEST(Auction, FindsTheOnlyMatchingOfAChainOfWorseEntries) {
  Reference a(500, 500);
  for (Count i = 0; i < a.size(); ++i) {
    a.at(i, i) = 1;
    if (i > 0) a.at(i - 1, i) = 100;
  }
  expect_nearly_best(a, Partition::even(a.size(), comm().size()));
}

TEST(Neighbourhood, HasTheWholeLayersThatFit) {
  constexpr Count kRows = 200;
  const Partition owners = Partition::even(kRows, comm().size());
  const DistMatrix<double> matrix =
      dist_matrix<double>(tridiagonal(kRows, 1, 1, 1), owners, owners);
  const HostRows<double> rows(matrix);
  const Count first = owners.first(comm().rank());
  const Count end = owners.end(comm().rank());
  const Count layer_entries = 3 * std::ssize(rows.halo);
  constexpr int kMostLayers = 9;
  for (const auto& [room, layers] : {std::pair<Count, Count>{0, 1},
                                     {5 * layer_entries - 1, 4},
                                     {5 * layer_entries, 5},
                                     {kRows, kMostLayers}}) {
    std::vector<Count> expected;
    for (Count i = 0; i < kRows; ++i) {
      if (i >= first - layers && i < end + layers && (i < first || i >= end)) expected.push_back(i);
    }
    EXPECT_EQ(widest_neighbourhood(comm(), owners, rows, rows.halo, room, kMostLayers).ghosts,
              expected);
  }
}

TEST(IlutOnRanks, ASmallHardSystemIsNotCutUnlessAnOverlapIsNamed) {
  if (comm().size() == 1) GTEST_SKIP() << "it needs several ranks";
  const Reference a = tridiagonal(200, -1, 1.5, -1.25);
  const auto matrix = distribute<double>(a);
  const Options options = residual_only(options_for("gmres", "ilut"), a.row_sums());
  const Solved whole = solve(matrix, a.row_sums(), Options(options).set("drop_tolerance", 0));
  expect_converged(a, a.row_sums(), whole);
  EXPECT_EQ(outline(whole.report.plan), "gmres(scaling(gathered(ilut)))");
  const Report cut =
      solve(matrix, a.row_sums(), Options(options).set("overlap", 2).set("max_iterations", 1))
          .report;
  ASSERT_EQ(outline(cut.plan), "gmres(scaling(ilut))");
  EXPECT_TRUE(cut.plan.parts[0].parts[0].details.ends_with("with overlap 2"));
}

// A band whose rows are swapped in pairs. Its inverse decays over more than one layer.
TEST(IlutOnRanks, ALargeSystemIsMatchedInPlaceAndOverlapsWidelyLong) {
  if (comm().size() == 1) GTEST_SKIP() << "it needs several ranks";
  // Just too many entries to move onto one rank.
  const Count rows = Count{1 << 16} * std::max(16 / comm().size(), 1);
  constexpr Count kReach = 17;
  const Partition owners = Partition::even(rows, comm().size());
  Rows<double> own(Reference(0, 0), 0, 0);
  Column b(rows);
  for (Count i = 0; i < rows; ++i) {
    const bool is_own = owners.owner(i) == comm().rank();
    const Count centre = i ^ 1;
    for (Count j = std::max<Count>(centre - kReach, 0); j <= centre + kReach && j < rows; ++j) {
      const double value = j == centre ? 2.125 * kReach : -1;
      b[i] += value;
      if (!is_own) continue;
      own.columns.push_back(j);
      own.values.push_back(value);
    }
    if (is_own) own.offsets.push_back(std::ssize(own.columns));
  }
  const Matrix<double> matrix(context(), rows, own.offsets, own.columns, own.values);
  const Solved solved =
      solve(matrix, b, residual_only(options_for("gmres", "ilut"), b).set("ordering", "natural"));
  EXPECT_LE(largest_error(solved.x, Column(rows, 1)), 1e-5);
  EXPECT_LE(solved.report.iterations, 3);
  ASSERT_EQ(outline(solved.report.plan), "gmres(scaling(ilut))");
  EXPECT_EQ(solved.report.plan.parts[0].details, "rows matched by an auction on all ranks");
  EXPECT_CONTAINS(solved.report.plan.parts[0].parts[0].details, "with overlap 100");
}

}  // namespace
}  // namespace strake::test
