// Tests the repartitioning of a matrix by its graph.
#include "dist/partition/scotch.hpp"
#include "tests/support/multigrid.hpp"

namespace strake::test {
namespace {

class GraphPartition : public testing::Test {
 protected:
  void SetUp() override {
    if (kScotchBuilt) return;
    // One rank has nothing to partition.
    EXPECT_CONTAINS(
        shared_error_of(
            [&] { return Solver<double>(distribute<double>(tridiagonal(4, 1, 4, 1)), by_graph); }),
        comm().size() > 1 ? "unavailable: the partition graph needs PT-Scotch" : "no error");
    GTEST_SKIP() << "there is no PT-Scotch";
  }

  Options by_graph = options_for("auto", "auto").set("partition", "graph");
  Random random{1, false};
};

TEST_F(GraphPartition, GivesAShuffledGridASmallHaloLong) {
  const Reference grid = grid_laplacian({28, 28, 28});
  const Count slices = converged_report(grid, Options()).halo;
  EXPECT_EQ(slices, 2 * 28 * 28 * (comm().size() - 1));
  const Reference a = shuffled(random, grid);
  const Column b = random.column(a.size());
  const auto matrix = distribute<double>(a);
  const Solved solved = solve(matrix, b, Options());
  expect_converged(a, b, solved);
  EXPECT_LE(10 * solved.report.halo, 13 * slices);
  EXPECT_EQ(solved.report.options.get("partition"), comm().size() > 1 ? "graph" : "auto");
  EXPECT_TRUE(solve(matrix, b, by_graph).x == solved.x);
}

TEST(GridPartition, CutsThinSlicesIntoBoxesIfThatRepaysLong) {
  Random random(1, false);
  const Reference a = grid_laplacian({240, 10, 12});
  const Column b = random.column(a.size());
  const auto matrix = distribute<double>(a);
  const Solved solved = solve(matrix, b, Options());
  expect_converged(a, b, solved);
  EXPECT_EQ(solved.report.halo, 2 * 10 * 12 * (comm().size() - 1));
  EXPECT_TRUE(solve(matrix, b, Options().set("partition", "graph")).x == solved.x);

  // Here the halo is a sixteenth of the rows on two ranks, which one solve does not repay.
  if (comm().size() != 2) return;
  const Reference thicker = grid_laplacian({200, 4, 32});
  EXPECT_EQ(converged_report(thicker, Options().set("expected_solves", 1)).halo, 2 * 200 * 4);
  EXPECT_EQ(converged_report(thicker, Options().set("expected_solves", 100)).halo, 2 * 4 * 32);

  // The columns of the first b count as solves.
  const auto waiting = distribute<double>(thicker);
  const std::vector<Column> many(32, thicker.row_sums());
  auto x = Vectors<double>::zeros(waiting, std::ssize(many));
  const Report report =
      Solver<double>({.matrix = &waiting}, Options().set("expected_solves", 1), DeferSetUp{})
          .solve(distribute(waiting, many), x);
  expect_converged(thicker, many.back(), {report, gather(x, 31)});
  EXPECT_EQ(report.halo, 2 * 4 * 32);
}

/// Each row has one ghost, in the far half, among many entries of its own rank.
TEST_F(GraphPartition, IsNotWorthItForAHaloThatIsSmallBesideTheEntriesLong) {
  constexpr Count kRows = 1 << 14;
  Reference a(kRows, kRows);
  for (Count i = 0; i < kRows; ++i) {
    for (Count j = std::max<Count>(i - 10, 0); j < i; ++j) a.at(i, j) = a.at(j, i) = -1;
    a.at(i, kRows - 1 - i) = -1;
    a.at(i, i) = 30;
  }
  const Report report = converged_report(a, Options());
  EXPECT_GE(report.halo, comm().size() > 1 ? kRows / 2 : 0);
  EXPECT_NE(report.options.get("partition"), "graph");
}

TEST_F(GraphPartition, KeepsTheCallersOrderingOfGuessesAndSolutions) {
  const Reference a = random.dominant(90, false);
  const auto matrix = distribute<float>(a, random_partition(random, 90));
  const std::vector<Column> b{a.row_sums(), random.column(90)};
  auto x = distribute(matrix, {Column(90, 1), random.column(90)});
  const Report report = Solver<float>(matrix, by_graph).solve(distribute(matrix, b), x);
  EXPECT_EQ(gather(x, 0), Column(90, 1));
  expect_converged(a, b[1], {report, gather(x, 1)}, 1e-4);
}

TEST_F(GraphPartition, SolvesDegenerateGraphsAndReportsRowsInTheCallersNumbering) {
  for (const Reference& a :
       {tridiagonal(0, 1, 4, 1), tridiagonal(1, 1, 4, 1), tridiagonal(2, 1, 4, 1),
        from_dense({{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}), arrow(random, 40)})
    converged_report(a, by_graph);
  Reference a = shuffled(random, laplace2d(8));
  a.at(41, 41) = 0;
  EXPECT_CONTAINS(
      solve(distribute<double>(a), a.row_sums(), Options(by_graph).set("precond", "jacobi"))
          .report.message,
      "row 42,");
}

TEST_F(GraphPartition, CarriesOverNearNullVectorsAndNewValuesLong) {
  const ElasticBody body = cantilever({20, 4, 4});
  const Reference& a = body.stiffness;
  const auto matrix = distribute<double>(a, random_partition(random, a.size()));
  auto x = Vectors<double>::zeros(matrix);
  const Report report = Solver<double>(matrix, by_graph, distribute(matrix, body.rigid_modes))
                            .solve(distribute(matrix, {a.row_sums()}), x);
  expect_converged(a, a.row_sums(), {report, gather(x)});
  EXPECT_LE(report.iterations, 35);

  const Reference before = shuffled(random, laplace2d(20));
  const Reference after = before.scaled(3);
  expect_converged(
      after, after.row_sums(),
      Refreshed(before, by_graph).solve_with(distribute<double>(after), after.row_sums()));
}

}  // namespace
}  // namespace strake::test
