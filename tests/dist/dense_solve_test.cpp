// Tests the dense direct method.
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

template <class T = double>
Solved solve_densely(const Reference& a, const Column& b, Options options = {}) {
  return solve(distribute<T>(a), b, options.set("method", "dense"));
}

template <class T>
class DenseSolves : public testing::Test {};
TYPED_TEST_SUITE(DenseSolves, PublicScalars);

TYPED_TEST(DenseSolves, AgreeWithNaiveElimination) {
  using T = TypeParam;
  const double rtol = kUnit<T> > 1e-10 ? 1e-4 : 1e-8;
  Random random(1, kComplexScalar<T>);
  for (const Count n : {0, 1, 3, 139}) {
    for (const bool is_definite : {true, false}) {
      Reference a = random.dominant(n, is_definite);
      if (!is_definite) std::reverse(a.rows.begin(), a.rows.end());  // This needs pivoting.
      const Column b = random.column(n);
      const Solved solved =
          solve(distribute<T>(a, random_partition(random, n)), b, options_for("dense", "auto"));
      expect_converged(a, b, solved, rtol);
      EXPECT_LE(relative_error(solved.x, a.solve(b)), 10 * kUnit<T>);
      EXPECT_EQ(solved.report.factorisation, is_definite || n <= 1 ? "cholesky" : "lu");
      const char* alone = device().backend() == Backend::cpu ? "LAPACK on the CPU" : "cuSOLVER on";
      EXPECT_TRUE(solved.report.factorised_by.starts_with(comm().size() > 1 ? "ScaLAPACK" : alone));
    }
  }
}

TEST(DenseSolve, FallsBackToLuWhenCholeskyFails) {
  const Reference a = tridiagonal(70, 2, 1, 2);
  const Solved solved = solve_densely(a, a.row_sums());
  expect_converged(a, a.row_sums(), solved, 1e-14);
  EXPECT_EQ(solved.report.factorisation, "lu");
}

TEST(DenseSolve, IterativeRefinementRecoversFromPivotGrowth) {
  // In Wilkinson's matrix, the last column doubles at each step of the elimination.
  constexpr Count kOrder = 45;
  Reference a(kOrder, kOrder);
  for (Count i = 0; i < kOrder; ++i) {
    for (Count j = 0; j < i; ++j) a.at(i, j) = -1;
    a.at(i, i) = a.at(i, kOrder - 1) = 1;
  }
  const Column b = exact(rounded<double>(scaled(Random(2, false).column(kOrder), 0.1L)));
  const Solved solved = solve_densely(a, b, Options().set("rtol", 1e-14));
  expect_converged(a, b, solved, 1e-14);
  EXPECT_EQ(solved.report.iterations, 3);  // The steps solve, refine and confirm.
}

TEST(DenseSolve, SolvesManyColumnsOfABadlyScaledMatrix) {
  Random random(3, false);
  Reference a = random.dominant(30, false);
  for (auto& row : a.rows) {
    for (auto& [j, value] : row) value *= std::ldexp(1.0L, 10 * static_cast<int>(j));
  }
  const auto matrix = distribute<double>(a);
  const std::vector<Column> b{random.column(30), Column(30), random.column(30)};
  auto x = Vectors<double>::zeros(matrix, 3);
  const Report report =
      Solver<double>(matrix, options_for("dense", "none")).solve(distribute(matrix, b), x);
  EXPECT_EQ(to_string(report.status), "converged");
  for (const int j : {0, 1, 2}) EXPECT_LE(relative_error(a.times(gather(x, j)), b[j]), 1e-14);
}

TEST(DenseSolve, DetectsASingularMatrix) {
  Reference neumann = laplace2d(9);
  const Column sums = neumann.row_sums();
  for (Count i = 0; i < neumann.size(); ++i) neumann.at(i, i) -= sums[i];
  for (const Reference& a :
       {from_dense({{1, 2}, {2, 4}}), from_dense({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}),
        from_dense({{1, 0}, {0, 0}}), neumann}) {
    const Column inconsistent = Random(4, false).column(a.size());
    for (const Column& b : {inconsistent, a.times(inconsistent)}) {
      const Solved solved = solve_densely(a, b);
      EXPECT_EQ(to_string(solved.report.status), "singular");
      EXPECT_CONTAINS(solved.report.message, "the matrix is singular");
      EXPECT_EQ(solved.x, Column(a.size()));
      EXPECT_EQ(to_string(solve_densely<float>(a, b).report.status), "singular");
    }
  }
  const Reference rounded_off = from_dense({{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0.7, 0.8, 0.9}});
  EXPECT_EQ(to_string(solve_densely(rounded_off, {1, 0, 0}).report.status), "singular");
}

TEST(DenseSolve, StagnatesAtAToleranceBelowRounding) {
  const Solved solved = solve_densely(laplace2d(9), Column(81, 1), Options().set("rtol", 1e-20));
  EXPECT_EQ(to_string(solved.report.status), "stagnated");
  EXPECT_LT(solved.report.residual, 1e-14);
}

std::string refusal(const std::string& input, const char* precond) {
  const Matrix<double> matrix(Input(context(), input));
  return shared_error_of(
      [&] { const Solver<double> solver(matrix, options_for("dense", precond)); });
}

TEST(DenseSolve, RefusesAMatrixTooLargeForMemory) {
  const std::string too_large = refusal("laplace2d:1000", "auto");
  EXPECT_CONTAINS(too_large, "out_of_memory");
  EXPECT_CONTAINS(too_large, "order 1000000 takes 8000000000000 bytes");
}

TEST(DenseSolve, RefusesAPreconditioner) {
  EXPECT_CONTAINS(refusal("laplace2d:3", "ilu"), "takes no preconditioner");
}

}  // namespace
}  // namespace strake::test
