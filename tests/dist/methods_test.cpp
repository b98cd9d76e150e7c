// Tests the properties that distinguish each Krylov method, and least-squares solves.
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

Count iterations_of(const Reference& a, const Column& b, const Options& options) {
  const Solved solved = solve(distribute<double>(a), b, residual_only(options, b));
  expect_converged(a, b, solved);
  return solved.report.iterations;
}

TEST(Methods, PipelinedAndFlexibleCgTakeAsManyIterationsAsCgLong) {
  const Reference a = laplace2d(24);
  for (const char* precond : {"none", "fsai"}) {
    const Count usual = iterations_of(a, a.row_sums(), options_for("cg", precond));
    for (const char* method : {"pipecg", "fcg"})
      EXPECT_EQ(iterations_of(a, a.row_sums(), options_for(method, precond)), usual) << method;
  }
}

TEST(Methods, MinresMatchesFullGmresOnAnIndefiniteMatrixLong) {
  Reference a = laplace2d(12);
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) -= 0.75;
  const Column b = Random(1, false).column(a.size());
  const auto matrix = distribute<double>(a);
  const auto after_twenty = [&](const char* method) {
    return solve(matrix, b, options_for(method, "none").set("max_iterations", 20)).x;
  };
  EXPECT_LE(relative_error(after_twenty("minres"), after_twenty("gmres")), 1e-10);
  EXPECT_LE(iterations_of(a, b, options_for("minres", "jacobi")), a.size());
}

TEST(Methods, MinresReportsAnIndefinitePreconditioner) {
  Reference a = tridiagonal(12, 3, 1, 3);
  for (Count i = 0; i < 12; i += 2) a.at(i, i) = -1;
  const Column b = Random(2, false).column(12);
  const Report report = solve(distribute<double>(a), b, options_for("minres", "jacobi")).report;
  EXPECT_EQ(to_string(report.status), "breakdown");
  EXPECT_CONTAINS(report.message, "needs a definite preconditioner");
  iterations_of(a, b, options_for("minres", "auto"));
}

TEST(Methods, IdrAndTfqmrTerminateWithinTheirTheoreticalBoundsLong) {
  // With d distinct eigenvalues, IDR(s) ends after d + d / s products, and TFQMR after d steps.
  Reference a(200, 200);
  for (Count i = 0; i < 200; i += 2) {
    a.at(i, i) = a.at(i + 1, i + 1) = static_cast<long double>(1 + i / 2 % 4);
    a.at(i, i + 1) = 2;
    a.at(i + 1, i) = -2;
  }
  const Column b = Random(3, false).column(200);
  EXPECT_LE(iterations_of(a, b, options_for("idr", "none")), 1 + 8 + 2);
  EXPECT_LE(iterations_of(a, b, options_for("tfqmr", "none")), 8);
}

Reference adjoint_of(const Reference& a) {
  Reference adjoint(a.cols, a.size());
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) adjoint.at(j, i) = std::conj(value);
  }
  return adjoint;
}

/// Returns Aᴴ·A.
Reference gram_of(const Reference& a) {
  Reference gram(a.cols, a.cols);
  for (const auto& row : a.rows) {
    for (const auto& [i, left] : row) {
      for (const auto& [j, right] : row) gram.at(i, j) += std::conj(left) * right;
    }
  }
  return gram;
}

template <class T>
class KernelLeastSquares : public testing::Test {
 protected:
  KernelLeastSquares() {
    for (Count j = 0; j < tall.cols; ++j) tall.at(3 * j, j) = 16;
  }

  Solved solve_unevenly(const Reference& a, const Column& b) {
    return solve(distribute<T>(a, random_partition(random, a.size())), b,
                 options_for("auto", "auto"));
  }

  static constexpr double kRtol = kUnit<T> > 1e-10 ? 1e-4 : 1e-8;
  Random random{4, kComplexScalar<T>};
  Reference tall = random.sparse(45, 14, 3, 45);
};
TYPED_TEST_SUITE(KernelLeastSquares, PublicScalars);

TYPED_TEST(KernelLeastSquares, AgreeWithTheNormalEquations) {
  const Reference& a = this->tall;
  const Column b = this->random.column(a.size());
  const Solved solved = this->solve_unevenly(a, b);
  EXPECT_EQ(to_string(solved.report.status), "converged") << solved.report.message;
  EXPECT_EQ(solved.report.method, "lsqr");
  EXPECT_NEAR(solved.report.residual, a.residual(b, solved.x), 1e-14);
  Column r = a.times(solved.x);
  for (Count i = 0; i < a.size(); ++i) r[i] -= b[i];
  EXPECT_LE(norm(adjoint_of(a).times(r)), this->kRtol * a.frobenius_norm() * norm(r));
  EXPECT_LE(relative_error(solved.x, gram_of(a).solve(adjoint_of(a).times(b))), 20 * this->kRtol);
}

TYPED_TEST(KernelLeastSquares, GiveTheMinimumNormSolutionOfAnUnderdeterminedSystem) {
  const Reference a = adjoint_of(this->tall);
  const Column b = this->random.column(a.size());
  const Solved solved = this->solve_unevenly(a, b);
  expect_converged(a, b, solved, this->kRtol);
  EXPECT_LE(relative_error(solved.x, this->tall.times(gram_of(this->tall).solve(b))),
            2 * this->kRtol);
}

TEST(LeastSquares, GiveZeroWhenBIsOrthogonalToTheRange) {
  for (const Reference& a :
       {Reference(3, 2), Reference(3, 0), from_dense({{1, 0}, {0, 0}, {0, 0}})}) {
    const Solved solved = solve(distribute<double>(a), {0, 1, 2}, Options());
    EXPECT_EQ(to_string(solved.report.status), "converged");
    EXPECT_EQ(solved.x, Column(a.cols));
    EXPECT_EQ(solved.report.residual, 1);
  }
}

TEST(LeastSquares, ReportAnInconsistentSquareSystemAsSingular) {
  const Reference a = from_dense({{1, 2, 0}, {1, 2, 0}, {0, 0, 1}});
  const Solved solved = solve(distribute<double>(a), {1, 3, 1}, options_for("lsqr", "auto"));
  EXPECT_EQ(to_string(solved.report.status), "singular");
  EXPECT_LE(relative_error(solved.x, {0.4, 0.8, 1}), 1e-12);
}

TEST(LeastSquares, RefuseAMethodOrPreconditionerThatNeedsASquareMatrix) {
  const auto matrix = distribute<double>(from_dense({{1, 0}, {0, 1}, {1, 1}}));
  const auto refusal = [&](const Options& options) {
    return shared_error_of([&] { return Solver<double>(matrix, options); });
  };
  EXPECT_CONTAINS(refusal(options_for("gmres", "auto")), "3 x 2, and gmres needs a square one");
  EXPECT_CONTAINS(refusal(options_for("auto", "amg")), "takes the preconditioner none or jacobi");
}

TEST(LeastSquares, RefuseASolutionVectorOfTheWrongLength) {
  const auto matrix = distribute<double>(from_dense({{1, 0}, {0, 1}, {1, 1}}));
  auto x = Vectors<double>::zeros(matrix);
  EXPECT_CONTAINS(shared_error_of([&] {
                    return Solver<double>(matrix).solve(Vectors<double>::ones(matrix), x);
                  }),
                  "as its rows and its columns are");
}

}  // namespace
}  // namespace strake::test
