// Tests the contract that every method keeps with every preconditioner.
#include <thread>

#include "core/krylov/stopping.hpp"
#include "dist/direct/mumps.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

template <class T>
class KernelSolvers : public testing::Test {};
TYPED_TEST_SUITE(KernelSolvers, PublicScalars);

TYPED_TEST(KernelSolvers, AgreeWithDenseElimination) {
  using T = TypeParam;
  const double rtol = kUnit<T> > 1e-10 ? 1e-4 : 1e-8;
  Random random(1, kComplexScalar<T>);
  const Reference general = random.dominant(70, false);
  const Reference hermitian = random.dominant(70, true);
  const Column b = random.column(70);
  for_each_solver([&](const Options& options, bool needs_hermitian) {
    const Reference& a = needs_hermitian ? hermitian : general;
    const Solved solved = solve(distribute<T>(a, random_partition(random, 70)), b, options);
    expect_converged(a, b, solved, rtol);
    EXPECT_LE(relative_error(solved.x, a.solve(b)), 2 * rtol);
    // LSQR squares the condition number, and every fifth step of IDR adds no dimension.
    const std::string method = options.get("method");
    EXPECT_LE(solved.report.iterations, method == "lsqr" ? 22 : method == "idr" ? 15 : 11);
    EXPECT_EQ(solved.report.method, options.get("method"));
    EXPECT_EQ(solved.report.precond, options.get("precond"));
  });
}

TEST(KernelGmres, TakesOneIterationPerDistinctEigenvalueLong) {
  // There are thirteen distinct eigenvalues, so an orthogonal basis ends in thirteen steps.
  // The sizes make the orthogonalisation use several thread blocks, groups and passes.
  Reference a(3000, 3000);
  for (Count i = 0; i < 3000; ++i) a.at(i, i) = static_cast<long double>(1 + i % 13);
  const Column b = Random(2, false).column(3000);
  const Solved solved = solve(distribute<double>(a), b, options_for("gmres", "none"));
  expect_converged(a, b, solved);
  EXPECT_EQ(solved.report.iterations, 13);
}

TEST(Solvers, KeepGmresOrthogonalOnAnIllConditionedMatrixLong) {
  // A = H·D·H for the reflection H = I − 2·11ᵀ/80. It has the eigenvalues of D, but rows of like
  // sizes, which the solver does not weigh.
  const auto eigenvalue = [](Count i) { return std::pow(10.0, -static_cast<double>(i) / 10); };
  double trace = 0;
  for (Count i = 0; i < 80; ++i) trace += eigenvalue(i);
  Reference a(80, 80);
  for (Count i = 0; i < 80; ++i) {
    for (Count j = 0; j < 80; ++j) {
      a.at(i, j) =
          (i == j ? eigenvalue(i) : 0) - (eigenvalue(i) + eigenvalue(j)) / 40 + trace / 1600;
    }
  }
  const Column b(80, 1);
  const Solved solved =
      solve(distribute<double>(a), b,
            residual_only(options_for("gmres", "none"), b, 1e-6).set("restart", 80));
  EXPECT_EQ(solved.report.status, Status::converged);
  EXPECT_LE(a.residual(b, solved.x), 1e-6);
  EXPECT_LE(solved.report.iterations, 80);
}

TEST(Solvers, TakeTheTextbookNumberOfIterationsLong) {
  // SciPy's cg and gmres(restart=30) take the same numbers of iterations on this system.
  const Reference a = laplace2d(24);
  const auto matrix = distribute<double>(a);
  EXPECT_EQ(solve(matrix, a.row_sums(), residual_only(options_for("cg", "none"), a.row_sums()))
                .report.iterations,
            46);
  EXPECT_EQ(solve(matrix, a.row_sums(), residual_only(options_for("gmres", "none"), a.row_sums()))
                .report.iterations,
            85);
}

TEST(Solvers, NeedFewerIterationsFromAGoodInitialGuess) {
  Random random(3, false);
  const Reference a = random.dominant(50, true);
  const auto matrix = distribute<double>(a);
  Solver<double> solver(matrix, options_for("cg", "jacobi"));
  const Column b = random.column(50);
  auto cold = Vectors<double>::zeros(matrix);
  auto warm = distribute(matrix, {scaled(a.solve(b), 1 + 1e-6)});
  const Report from_zero = solver.solve(distribute(matrix, {b}), cold);
  const Report from_guess = solver.solve(distribute(matrix, {b}), warm);
  expect_converged(a, b, {from_guess, gather(warm)});
  EXPECT_LT(from_guess.iterations, from_zero.iterations / 2);
}

TEST(Solvers, StopAtTheAbsoluteTolerance) {
  const Reference a = tridiagonal(50, -1, 8, -1);
  const Column b = a.row_sums();
  const Solved solved =
      solve(distribute<double>(a), b, options_for("cg", "none").set("rtol", 0).set("atol", 1e-2));
  expect_converged(a, b, solved, static_cast<double>(1e-2 / norm(b)));
  EXPECT_GT(solved.report.residual, 1e-6);
}

TEST(Solvers, DoNotIterateWithATimeLimitOfZero) {
  const Reference a = laplace2d(16);
  const auto matrix = distribute<double>(a);
  EXPECT_EQ(solve(matrix, a.row_sums(), Options().set("time_limit", 0)).report.iterations, 0);
}

TEST(Solvers, StopAtTheTimeLimitOnAllRanks) {
  const Reference a = laplace2d(16);
  const auto matrix = distribute<double>(a);
  Solver<double> solver(matrix, options_for("cg", "none").set("time_limit", 0.2).set("batch", 2));
  if (comm().rank() == comm().size() - 1) {
    solver.set_monitor([](const Progress&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
      return false;
    });
  }
  auto x = Vectors<double>::zeros(matrix);
  const Report report = solver.solve(distribute(matrix, {a.row_sums()}), x);
  EXPECT_EQ(to_string(report.status), "time_limit");
  EXPECT_LE(report.iterations, 2);
  EXPECT_NEAR(report.residual, a.residual(a.row_sums(), gather(x)), 1e-14);
}

TEST(Solvers, ReturnTheBestIterateNotTheLastLong) {
  // On this system the residuals of CG and BiCGStab rise and fall.
  Reference a(40, 40);
  for (Count i = 0; i < 40; ++i) a.at(i, i) = std::pow(1.3, i);
  const Column b = a.row_sums();
  const auto matrix = distribute<double>(a);
  for (const char* method : {"cg", "bicgstab"}) {
    Solver<double> solver(
        matrix,
        options_for(method, "none").set("batch", 1).set("rtol", 1e-30).set("max_iterations", 60));
    std::vector<double> history;
    solver.set_monitor([&](const Progress& now) {
      if (now.iteration > 0) history.push_back(now.residual);
      return false;
    });
    auto x = Vectors<double>::zeros(matrix);
    static_cast<void>(solver.solve(distribute(matrix, {b}), x));
    EXPECT_FALSE(std::is_sorted(history.rbegin(), history.rend())) << method;
    for (int limit = 1; limit <= 60; ++limit) {
      const double best = *std::min_element(history.begin(), history.begin() + limit);
      const Solved solved = solve(
          matrix, b, options_for(method, "none").set("rtol", 1e-30).set("max_iterations", limit));
      EXPECT_NEAR(a.residual(b, solved.x) / best, 1, 1e-6) << method << " after " << limit;
    }
  }
}

TEST(HostStopping, TheStagnationWindowOutlastsAPlateauOfCg) {
  // With b = 1, CG's residual on a chain of n points stays above ‖b‖ for n / 2 steps.
  EXPECT_GT(stagnation_window_for(44'000, true), 22'000);
  EXPECT_EQ(stagnation_window_for(44'000, false), 20'000);
}

TEST(Solvers, ReportWhenALimitLeavesTheGuessUnchanged) {
  const Solved solved = solve(distribute<double>(tridiagonal(100, -1, 2, -1)), Column(100, 1),
                              options_for("cg", "none").set("max_iterations", 3));
  EXPECT_EQ(solved.x, Column(100));
  EXPECT_CONTAINS(solved.report.message, "a smaller residual than the initial guess");
}

TEST(Solvers, AreChosenFromTheSymmetryAndTheDiagonal) {
  const auto choice = [](const Reference& a) {
    const Report report =
        solve(distribute<double>(a), a.row_sums(), Options().set("max_iterations", 0)).report;
    return report.options.get("method") + " " + report.options.get("precond");
  };
  Reference a = laplace2d(8);
  EXPECT_EQ(choice(a), "cg jacobi");
  EXPECT_EQ(choice(a.scaled(-1)), "cg jacobi");
  a.at(1, 0) *= 1 + 4e-16;
  EXPECT_EQ(choice(a), "cg jacobi");
  a.at(63, 63) = 1e30;
  a.at(1, 0) *= 1.001;
  EXPECT_EQ(choice(a), "bicgstab jacobi");
  EXPECT_EQ(choice(from_dense({{1, 0}, {0, -1}})), "bicgstab jacobi");
  EXPECT_EQ(choice(from_dense({{2, 1}, {1, 0}})), kMumpsBuilt ? "direct none" : "gmres ilut");
}

TEST(Solvers, SolveANegativeDefiniteSystem) {
  const Reference a = tridiagonal(30, 1, -8, 1);
  for (const char* precond : {"none", "jacobi"}) {
    expect_converged(a, a.row_sums(),
                     solve(distribute<double>(a), a.row_sums(), options_for("cg", precond)));
  }
}

TEST(Solvers, NameTheRowThatJacobiCannotInvert) {
  Reference a = tridiagonal(9, -1, 4, -1);
  a.at(8, 8) = 0;
  for (const bool is_stored : {true, false}) {
    a.at(6, 6) = 0;
    if (!is_stored) a.rows[6].erase(6);
    const Solved solved =
        solve(distribute<double>(a), a.row_sums(), options_for("gmres", "jacobi"));
    EXPECT_EQ(to_string(solved.report.status), "zero_pivot");
    EXPECT_CONTAINS(solved.report.message, "row 7,");
    EXPECT_EQ(solved.report.residual, 1);
  }
}

TEST(Solvers, ComputeTheResidualOfAHugeGuessWithoutCancellation) {
  // A·x is exactly zero, but in plain arithmetic (1 − 0.1·x₁) − 0.1·x₂ is zero too.
  const auto matrix = distribute<double>(from_dense({{0.1, 0.1}, {0.1, 0.1}}));
  for (const double huge : {1e18, 1e40, 1e300}) {
    auto x = distribute(matrix, {{huge, -huge}});
    Solver<double> solver(matrix, Options().set("max_iterations", 0));
    EXPECT_EQ(solver.solve(distribute(matrix, {{1, 2}}), x).residual, 1) << huge;
  }
}

TEST(Solvers, NeverReportConvergenceOnAnInconsistentSystemLong) {
  const Reference a = from_dense({{1, 1, 0}, {1, 1, 0}, {0, 0, 1}});
  const Column b{1, 2, 1};
  for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
    const Solved solved = solve(distribute<double>(a), b, options);
    EXPECT_TRUE(
        solved.report.status == Status::breakdown || solved.report.status == Status::stagnated ||
        solved.report.status == Status::singular || solved.report.status == Status::zero_pivot);
    EXPECT_LE(a.residual(b, solved.x), 1);
  });
}

}  // namespace
}  // namespace strake::test
