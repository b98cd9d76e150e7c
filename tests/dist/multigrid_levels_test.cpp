// What multigrid's set-up makes of single levels: their scaling, their P and their precision.
#include "dist/amg/multigrid.hpp"
#include "dist/matrix/node_rows.hpp"
#include "tests/support/multigrid.hpp"

namespace strake::test {
namespace {

/// No positive vector is null in a row whose entries are all positive.
TEST(MultigridLevels, ScalingLeavesARowOfPositiveEntriesItsDiagonal) {
  Random random(1, false);
  Reference a = laplace2d(12);
  for (const Count other : {65, 67, 54, 78}) a.at(66, other) = a.at(other, 66) = 0.5;
  const Column scales = random_scales(random, a.size(), 1);
  const auto matrix = distribute<double>(rescaled(scales, a, scales));
  const NodeRows<double> rows(Access::state(matrix).matrix);
  const ScaledLevel<double> level = scale_level<double>(
      rows.pattern(), {.values = rows.values(Remainders::dropped), .is_finest = true});
  ASSERT_TRUE(level.right.has_value());
  // The finest level's masses are its diagonal entries.
  const std::vector<double> diagonal = level.masses.to_host();
  const std::vector<double> roots = level.scales.to_host();
  for (std::size_t i = 0; i < diagonal.size(); ++i)
    EXPECT_GT(diagonal[i] * roots[i] * roots[i], 1e-2);
}

/// Most nodes of this graph border more aggregates than a row of P holds.
TEST(MultigridLevels, ATruncatedProlongatorKeepsTheNullVector) {
  Random random(2, false);
  Reference a(3000, 3000);
  for (Count i = 0; i < a.size(); ++i) {
    for (int link = 0; link < 4; ++link) {
      const Count j = (i + 1 + (link > 0 ? random.below(200) : 0)) % a.size();
      const auto weight = static_cast<long double>(2 + random.below(3));
      a.at(i, j) = a.at(j, i) -= weight;
      a.at(i, i) += weight;
      a.at(j, j) += weight;
    }
  }
  const auto matrix = distribute<double>(a, random_partition(random, a.size()));
  const auto multigrid =
      make_multigrid<double>(Access::state(matrix).matrix, true, nullptr, {}, {.threshold = 0.25});
  EXPECT_GE(multigrid->description().levels.size(), 2);
  EXPECT_EQ(multigrid->nullity(), 1);
}

TEST(MultigridLevels, HalfPrecisionCostsNoIterationsLong) {
  // Each rank needs a million entries.
  const auto side = static_cast<int>(std::cbrt(175'000 * comm().size()));
  const Matrix<double> matrix(Input(context(), fmt::format("hetero3d:{}", side)));
  const auto report_with = [&](const char* precision, Count columns) {
    auto x = Vectors<double>::zeros(matrix, columns);
    const auto b = Vectors<double>::from_host(
        matrix, std::vector<double>(matrix.local_rows() * columns, 1), columns);
    const Report report = Solver<double>(matrix, amg().set("amg_precision", precision)).solve(b, x);
    EXPECT_EQ(to_string(report.status), "converged");
    return report;
  };
  const Report single = report_with("single", 1);
  EXPECT_EQ(single.multigrid.levels.front().precision, "single");
  for (const Count columns : {1, 2}) {
    const Report half = report_with("auto", columns);
    EXPECT_EQ(half.multigrid.levels.front().precision, "half");
    EXPECT_EQ(half.multigrid.levels.back().precision, "single");
    EXPECT_NEAR(half.iterations, single.iterations, 1);
  }
}

}  // namespace
}  // namespace strake::test
