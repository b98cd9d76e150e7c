// Tests hard matrices, the sparse direct method, and the fallback sequence of auto.
#include "dist/direct/cudss.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/solve/fallback_policy.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

/// Returns a grid Laplacian with a constraint on every other pair of neighbours.
Reference saddle_point(Count n) {
  const Reference grid = laplace2d(n);
  const Count order = grid.size() + grid.size() / 4;
  Reference a(order, order);
  std::ranges::copy(grid.rows, a.rows.begin());
  for (Count k = grid.size(), i = 0; k < order; ++k, i += 4) {
    a.at(k, i) = a.at(i, k) = 1;
    a.at(k, i + 1) = a.at(i + 1, k) = -1;
  }
  return a;
}

/// Returns a diagonally dominant matrix with its rows shuffled, scaled by powers of two.
Reference disguised(Random& random, Count n, int most_exponent) {
  Reference a = random.dominant(n, false);
  for (Count i = 1; i < n; ++i) std::swap(a.rows[i], a.rows[random.below(i + 1)]);
  std::array<Column, 2> scales{Column(n), Column(n)};
  for (Column& side : scales) {
    for (Exact& scale : side)
      scale = std::ldexp(1.0L, static_cast<int>(random.below(most_exponent)));
  }
  return rescaled(scales[0], a, scales[1]);
}

/// Returns a biharmonic matrix, on which Jacobi would need thousands of iterations.
Reference beam(Count n) {
  Reference a = tridiagonal(n, -4, 6, -4);
  for (Count i = 2; i < n; ++i) a.at(i, i - 2) = a.at(i - 2, i) = 1;
  return a;
}

std::string plans_of(const Report& report) {
  std::string plans;
  for (const Report::Attempt& attempt : report.attempts)
    plans += attempt.method + "+" + attempt.precond + " ";
  return plans;
}

template <class T>
class KernelHardMatrices : public testing::Test {
 protected:
  static constexpr double kRtol = kUnit<T> > 1e-10 ? 1e-4 : 1e-8;
  Random random{1, kComplexScalar<T>};
};
TYPED_TEST_SUITE(KernelHardMatrices, PublicScalars);

TYPED_TEST(KernelHardMatrices, MatchingRecoversAPermutedDominantDiagonal) {
  const Reference a = disguised(this->random, 150, 8);
  const auto matrix = distribute<TypeParam>(a, random_partition(this->random, 150));
  const Column b = a.times(this->random.column(150));
  for (const char* precond : {"jacobi", "ilu", "ilut", "amg"}) {
    const Solved solved =
        solve(matrix, b, options_for("gmres", precond).set("preprocess", "match"));
    EXPECT_EQ(to_string(solved.report.status), "converged") << precond;
    EXPECT_LE(a.residual(b, solved.x), 1.01 * this->kRtol);  // b has been rounded.
    EXPECT_LE(solved.report.iterations, 14) << precond;
  }
}

TYPED_TEST(KernelHardMatrices, TheDirectMethodAgreesWithDenseElimination) {
  if (!kMumpsBuilt) GTEST_SKIP() << "there is no MUMPS";
  for (const Reference& a :
       {saddle_point(6), disguised(this->random, 50, 3), this->random.dominant(50, true)}) {
    const auto matrix = distribute<TypeParam>(a, random_partition(this->random, a.size()));
    const std::vector b{this->random.column(a.size()), Column(a.size()),
                        this->random.column(a.size())};
    auto x = Vectors<TypeParam>::zeros(matrix, 3);
    const Report report =
        Solver<TypeParam>(matrix, options_for("direct", "auto")).solve(distribute(matrix, b), x);
    EXPECT_EQ(to_string(report.status), "converged");
    EXPECT_LE(report.iterations, 4);
    EXPECT_CONTAINS(report.factorised_by, why_no_cudss(runtime()) ? "MUMPS" : "cuDSS");
    // Refinement leaves only the rounding of x, whatever the last bits of the factors are.
    for (const Count j : {0, 2})
      EXPECT_LE(relative_error(gather(x, j), a.solve(b[j])), 4 * kUnit<TypeParam>);
  }
}

TEST(HardMatrices, EquilibrationUndoesABadScalingLong) {
  Random random(2, false);
  const Column scales = random_scales(random, 100, 8);
  const Reference a = rescaled(scales, tridiagonal(100, -1, 8, -1), scales);
  const auto matrix = distribute<double>(a);
  const Options plain =
      residual_only(options_for("cg", "none"), a.row_sums()).set("max_iterations", 40);
  EXPECT_EQ(to_string(solve(matrix, a.row_sums(), plain).report.status), "iteration_limit");
  EXPECT_EQ(to_string(solve(matrix, a.row_sums(), Options(plain).set("preprocess", "equilibrate"))
                          .report.status),
            "converged");
}

TEST(HardMatrices, CgRefusesMatching) {
  Random random(2, false);
  const Column scales = random_scales(random, 100, 8);
  const Reference a = rescaled(scales, tridiagonal(100, -1, 8, -1), scales);
  const auto matrix = distribute<double>(a);
  const Options plain =
      residual_only(options_for("cg", "none"), a.row_sums()).set("max_iterations", 40);
  EXPECT_CONTAINS(shared_error_of([&] {
                    return Solver<double>(matrix, Options(plain).set("preprocess", "match"));
                  }),
                  "needs a Hermitian preconditioner");
}

TEST(HardMatrices, IlutKeepsToItsFillLimitLong) {
  const Reference a = grid_laplacian({12, 12, 12});
  double fill = 0;
  for (const double limit : {1, 3, 10}) {
    const Solved solved =
        solve(distribute<double>(a), a.row_sums(),
              options_for("auto", "ilut").set("drop_tolerance", 0).set("fill_limit", limit));
    expect_converged(a, a.row_sums(), solved);
    EXPECT_LE(solved.report.fill, limit);
    EXPECT_GT(solved.report.fill, fill);
    // The requested drop tolerance would have exceeded the fill limit.
    if (limit == 1) {
      EXPECT_EQ(solved.report.attempts[0].details.find("tolerance 0,"), std::string::npos);
    }
    fill = solved.report.fill;
  }
}

/// Returns the error from setting up a solver for a Laplacian.
std::string refusal(const Options& options) {
  const auto matrix = distribute<double>(laplace2d(40));
  return shared_error_of([&] { return Solver<double>(matrix, options); });
}

TEST(HardMatrices, TheDirectMethodRefusesAPreconditioner) {
  EXPECT_CONTAINS(refusal(options_for("direct", "ilu")), "takes no preconditioner");
}

TEST(HardMatrices, TheDirectMethodIsUnavailableWithoutMumps) {
  if (kMumpsBuilt) GTEST_SKIP() << "this build has MUMPS";
  EXPECT_CONTAINS(refusal(options_for("direct", "auto")),
                  "unavailable: the method direct needs MUMPS");
}

TEST(HardMatrices, TheDirectMethodRefinesASinglePrecisionSolution) {
  if (!kMumpsBuilt) GTEST_SKIP() << "there is no MUMPS";
  const Reference a = laplace2d(40);
  const Solved refined =
      solve(distribute<float>(a), a.row_sums(), options_for("direct", "auto").set("rtol", 5e-8));
  expect_converged(a, a.row_sums(), refined, 5e-8);
  EXPECT_GT(refined.report.iterations, 1);
}

TEST(HardMatrices, TheDirectMethodRefusesFactorsPastTheMemoryBudget) {
  if (!kMumpsBuilt) GTEST_SKIP() << "there is no MUMPS";
  const Options direct = options_for("direct", "auto").set("direct_solver", "mumps");
  const auto matrix = distribute<double>(laplace2d(40));
  Device& host = runtime().host();
  if (comm().rank() == 0) host.set_budget(host.counters().live_bytes + 500'000);
  EXPECT_CONTAINS(shared_error_of([&] { return Solver<double>(matrix, direct); }),
                  "out_of_memory: out of memory: the direct method's factors would need");
  host.set_budget(std::numeric_limits<std::size_t>::max());
}

TEST(Fallback, ContinuesFromTheBestIterateAndKeepsTheSuccessfulStageLong) {
  const Reference a = beam(1500);
  const Column b = a.times(Random(3, false).column(1500));
  const auto matrix = distribute<double>(a);
  Solver<double> solver(matrix, Options().set("rtol", 1e-12).set("no_direct", "true"));
  std::vector<Progress> starts;
  solver.set_monitor([&](const Progress& now) {
    if (now.attempt == std::ssize(starts)) starts.push_back(now);
    return false;
  });
  auto x = Vectors<double>::zeros(matrix);
  const Report report = solver.solve(distribute(matrix, {b}), x);
  expect_converged(a, b, {report, gather(x)}, 1e-12);
  ASSERT_TRUE(plans_of(report).starts_with("cg+jacobi cg+ilut ")) << plans_of(report);
  const Report::Attempt& first = report.attempts.front();
  EXPECT_CONTAINS(first.reason, "not on course to converge within 200 iterations");
  EXPECT_LT(first.iterations, 200);
  EXPECT_EQ(starts.at(1).iteration, first.iterations);
  EXPECT_DOUBLE_EQ(starts.at(1).residual, first.residual);
  EXPECT_EQ(report.attempts.back().reason, "");
  EXPECT_GE(report.seconds.setup, first.seconds.setup + first.seconds.solve);

  const std::string winner = report.method + "+" + report.precond + " ";
  const Solved direct = solve(matrix, b, report.options);
  expect_converged(a, b, direct, 1e-12);
  EXPECT_EQ(plans_of(direct.report), winner);
  x = Vectors<double>::zeros(matrix);
  EXPECT_EQ(plans_of(solver.solve(distribute(matrix, {b}), x)), winner);
}

/// Solves a system on which the first stage is too slow.
Report report_of(Options options) {
  const Reference a = beam(600);
  const Column b = a.times(Random(4, false).column(600));
  return solve(distribute<double>(a), b, options.set("rtol", 1e-12)).report;
}

TEST(Fallback, KeepsAnExplicitMethodLong) {
  for (const auto& attempt : report_of(options_for("idr", "auto")).attempts)
    EXPECT_EQ(attempt.method, "idr");
}

TEST(Fallback, KeepsAnExplicitPreconditionerLong) {
  for (const auto& attempt : report_of(options_for("auto", "jacobi")).attempts)
    EXPECT_EQ(attempt.precond, "jacobi");
}

TEST(Fallback, RespectsNoDirectAndTheTotalIterationLimitLong) {
  const Report without = report_of(Options().set("no_direct", "true"));
  EXPECT_EQ(to_string(without.status), "converged");
  EXPECT_EQ(plans_of(without).find("direct"), std::string::npos);

  const Count first = without.attempts.front().iterations;
  const Report cut = report_of(Options()
                                   .set("no_direct", "true")
                                   .set("fill_limit", 1)
                                   .set("drop_tolerance", 1)
                                   .set("max_iterations", static_cast<double>(first + 5)));
  EXPECT_EQ(to_string(cut.status), "iteration_limit");
  EXPECT_EQ(cut.iterations, first + 5);
}

TEST(Fallback, SolvesSaddlePointPermutedAndHelmholtzSystemsLong) {
  Random random(5, false);
  Reference waves = laplace2d(20);
  for (Count i = 0; i < waves.size(); ++i) waves.at(i, i) -= 0.25;
  for (const Reference& a : {saddle_point(20), disguised(random, 500, 20), waves}) {
    const Solved solved =
        solve(distribute<double>(a), a.row_sums(), Options().set("no_direct", "true"));
    expect_converged(a, a.row_sums(), solved);
    EXPECT_LE(solved.report.fill, 10);
  }
}

TEST(Fallback, SolvesAConsistentSystemAfterReportingAnInconsistentOneLong) {
  Reference empty_row = tridiagonal(40, -1, 4, -2);
  empty_row.rows[17].clear();
  Reference twin_rows = tridiagonal(40, -1, 4, -2);
  twin_rows.rows[17] = twin_rows.rows[18];
  Random random(6, false);
  for (const Reference& a : {empty_row, twin_rows, tridiagonal(41, -1, 0, 1)}) {
    for (const char* no_direct : {"false", "true"}) {
      const auto matrix = distribute<double>(a);
      Solver<double> solver(matrix, Options().set("no_direct", no_direct));
      Column b = a.row_sums();
      b[17] += 1;
      b[0] += 1;
      auto x = Vectors<double>::zeros(matrix);
      const Report report = solver.solve(distribute(matrix, {b}), x);
      EXPECT_EQ(to_string(report.status), "singular") << plans_of(report) << report.message;
      EXPECT_NEAR(report.residual, a.residual(b, gather(x)), 1e-6);
      EXPECT_LE(report.residual, 1);

      b = a.times(random.column(a.size()));
      x = Vectors<double>::zeros(matrix);
      const Report next = solver.solve(distribute(matrix, {b}), x);
      expect_converged(a, b, {next, gather(x)});
    }
  }
}

TEST(Fallback, SkipsAStageThatRunsOutOfMemoryLong) {
  const Matrix<double> matrix(Input(context(), "poisson7:20"));
  const Column b(matrix.rows(), 1);
  device().reset_peak();
  static_cast<void>(solve(matrix, b, options_for("cg", "jacobi")));
  device().set_budget(device().counters().peak_bytes + 40 * matrix.local_rows());
  const Report report = solve(matrix, b, Options()).report;
  device().set_budget(std::numeric_limits<std::size_t>::max());
  EXPECT_EQ(to_string(report.status), "converged");
  EXPECT_EQ(plans_of(report), "cg+amg cg+jacobi ");
  EXPECT_CONTAINS(report.attempts.front().reason, "out of memory");
}

TEST(HostFallback, RetriesTheBestStageAndReportsWhyEachFailed) {
  const Options asked = Options().set("no_direct", "true");
  const std::vector<Plan> plans{{asked, 100, Turn::always},
                                {asked, 100, Turn::after_breakdown},
                                {asked, 100, Turn::always},
                                {asked, 100, Turn::last}};
  FallbackPolicy policy(plans, 0);
  Report report;
  report.options = asked;
  std::vector<std::pair<std::size_t, std::optional<Count>>> tried;
  for (double residual = 0.01; const auto plan = policy.plan(); residual /= 2) {
    tried.emplace_back(*plan, policy.budget());
    const bool is_slow = policy.budget().has_value();
    report.attempts.push_back(
        {"gmres", "ilut", "", 30, residual, {}, is_slow ? "slow" : "stuck; try this"});
    Result result;
    static_cast<Outcome&>(result) = {Status::stagnated, 30, residual, "", true, is_slow};
    policy.end_attempt(result);
  }
  // The first stage reduced the residual most, so it runs again without a budget.
  EXPECT_EQ(tried, (decltype(tried){{0, 100}, {2, 100}, {0, {}}, {3, {}}}));
  policy.conclude(report);
  EXPECT_EQ(report.iterations, 120);
  EXPECT_CONTAINS(report.message, "no plan has converged: with gmres and ilut, slow; ");
  EXPECT_CONTAINS(report.message, "stuck; allow the method direct");
}

}  // namespace
}  // namespace strake::test
