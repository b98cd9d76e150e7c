// Tests the estimate of the factors, and when auto stops iterating and factorises.
#include "dist/direct/factor_size.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/solve/fallback_policy.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

class PlanCosts : public testing::Test {
 protected:
  void SetUp() override {
    if (!kMumpsBuilt) GTEST_SKIP() << "the build has no MUMPS";
  }

  /// Jacobi takes about as many iterations on it as it has rows in a line.
  static Reference slow_but_sure() { return laplace2d(44); }

  Random random{1, false};
};

TEST_F(PlanCosts, TheFactorIsEstimatedWithinThreeTimesInAnyNumberingLong) {
  for (const Reference& grid :
       {tridiagonal(4000, -1, 3, -1), laplace2d(90), grid_laplacian({20, 20, 20})}) {
    const Reference a = shuffled(random, grid);
    const auto matrix = distribute<double>(a);
    Problem<double> problem(Access::state(matrix).matrix);
    const Options mumps = options_for("direct", "auto").set("direct_solver", "mumps");
    const double entries =
        solve(matrix, a.row_sums(), mumps).report.fill * static_cast<double>(a.entries());
    EXPECT_NEAR(std::log(estimate_factor_size(problem).entries / entries), 0, std::log(3));
  }
}

TEST_F(PlanCosts, AnIndefiniteMeshIsFactorisedAfterOneShortAttemptLong) {
  Reference a = laplace2d(80);
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) -= Exact{0.25, 0x1p-12};
  const Column x = random.column(a.size());
  const Solved solved = solve(distribute<std::complex<double>>(a), a.times(x), Options());
  expect_right(x, solved);
  ASSERT_EQ(solved.report.attempts.size(), 2);
  EXPECT_LE(solved.report.attempts[0].iterations, 200);
  EXPECT_EQ(solved.report.method, "direct");
}

TEST_F(PlanCosts, ManyRightHandSidesAreFactorisedLong) {
  if (device().backend() != Backend::cpu) GTEST_SKIP() << "a GPU iterates on them all as on one";
  const Reference a = slow_but_sure();
  const auto matrix = distribute<double>(a);
  const Column x = random.column(a.size());
  EXPECT_EQ(solve(matrix, a.times(x), Options()).report.precond, "jacobi");
  auto many = Vectors<double>::zeros(matrix, 64);
  const Report report =
      Solver<double>(matrix).solve(distribute(matrix, std::vector(64, a.times(x))), many);
  expect_right(x, {report, gather(many, 63)});
  EXPECT_EQ(report.method, "direct");
  // More ranks speed up the iterations more than the factors, so Jacobi may get a try there.
  if (comm().size() == 1) {
    EXPECT_EQ(report.attempts.size(), 1);
  }
}

TEST_F(PlanCosts, ASmallSolidWithAFewLoadsIsFactorisedAtOnceLong) {
  if (device().backend() != Backend::cpu) GTEST_SKIP() << "a GPU iterates on them all as on one";
  constexpr int kLoads = 6;
  const Reference a = cantilever({12, 8, 8}).stiffness;
  const auto matrix = distribute<double>(a);
  const Column x = random.column(a.size());
  auto many = Vectors<double>::zeros(matrix, kLoads);
  const Report report =
      Solver<double>(matrix).solve(distribute(matrix, std::vector(kLoads, a.times(x))), many);
  expect_right(x, {report, gather(many, kLoads - 1)});
  // More ranks speed up the iterations more than the factors, so multigrid may win there.
  if (comm().size() == 1) {
    EXPECT_EQ(report.attempts.front().method, "direct");
  }
}

TEST_F(PlanCosts, APlanThatIsTooSlowForSomeColumnsIsNotTriedOnTheRestLong) {
  Reference a = laplace2d(40);
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) -= Exact{0.25, 0x1p-12};
  const auto matrix = distribute<std::complex<double>>(a);
  const Column x = random.column(a.size());
  auto many = Vectors<std::complex<double>>::zeros(matrix, 18);
  Count last_tried = 0;
  Solver<std::complex<double>> solver(matrix, Options().set("no_direct", "true"));
  solver.set_monitor([&](const Progress& now) {
    if (now.attempt == 0) last_tried = std::max(last_tried, now.column);
    return false;
  });
  const Report report = solver.solve(distribute(matrix, std::vector(18, a.times(x))), many);
  expect_right(x, {report, gather(many, 17)});
  ASSERT_GT(report.attempts.size(), 1);
  EXPECT_EQ(last_tried, 8);
  EXPECT_NEAR(report.attempts[0].residual, 1, 1e-12);
}

TEST_F(PlanCosts, RepeatedSolvesComeToBeFactorisedUnlessThatIsForbiddenLong) {
  const Reference a = slow_but_sure();
  const auto matrix = distribute<double>(a);
  for (const bool is_allowed : {true, false}) {
    Solver<double> solver(matrix, Options().set("no_direct", is_allowed ? "false" : "true"));
    std::vector<std::string> methods;
    for (int step = 0; step < 40; ++step) {
      const Column expected = random.column(a.size());
      auto x = Vectors<double>::zeros(matrix);
      const Report report = solver.solve(distribute(matrix, {a.times(expected)}), x);
      expect_right(expected, {report, gather(x)});
      methods.push_back(report.method);
    }
    EXPECT_EQ(methods.front(), "cg");
    EXPECT_EQ(methods.back(), is_allowed ? "direct" : "cg");
  }
}

TEST_F(PlanCosts, IlutIsPassedOverWhereCompleteFactorsCostLess) {
  Reference a = laplace2d(40);
  std::swap(a.rows.front(), a.rows.back());  // The zeros on its diagonal rule Jacobi out.
  const Column x = random.column(a.size());
  const Solved solved = solve(distribute<double>(a), a.times(x), Options());
  expect_right(x, solved);
  EXPECT_EQ(solved.report.attempts.front().method, "direct");
}

TEST(HostFallback, AnOvertakenPlanRunsOnlyIfTheFactorsDoNotFit) {
  const std::vector<Plan> plans{
      {.options = Options().set("method", "direct"), .budget = {}, .turn = Turn::always},
      {.options = Options(), .budget = 100, .turn = Turn::always, .is_overtaken = true}};
  FallbackPolicy refused(plans, 0);
  refused.pass_over();
  EXPECT_EQ(refused.plan(), 1);
  FallbackPolicy failed(plans, 0);
  Result result;
  static_cast<Outcome&>(result) = {Status::stagnated, 2, 0.5, "", true, false};
  failed.end_attempt(result);
  EXPECT_EQ(failed.plan(), std::nullopt);
}

}  // namespace
}  // namespace strake::test
