// Tests that a single-precision solver is checked against the double-precision arrays it was given.
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

/// Returns a matrix whose rounding to single precision changes the solution by more than 1%.
template <class D>
Reference sensitive(long double gap) {
  Reference a(6, 6);
  const Exact unit = kComplexScalar<D> ? Exact(1, 1) : Exact(1);
  for (Count i = 0; i < 3; ++i) {
    a.at(i, i) = a.at(i, i + 3) = a.at(i + 3, i) = unit;
    a.at(i + 3, i + 3) = exact(rounded<D>(unit * (1 + gap)));
  }
  return a;
}

template <class T>
Solved solve_from_double(Solver<T>& solver, const Matrix<T>& matrix, const Column& b) {
  const auto own = rounded<DoubleOf<T>>(part_of(b, matrix.first_row(), matrix.local_rows()));
  std::vector<DoubleOf<T>> x(own.size());
  const Report report = solver.solve_from_double({.data = own.data(), .rows = std::ssize(own)},
                                                 {.data = x.data(), .rows = std::ssize(x)});
  return {report, gather(exact(x))};
}

template <class T>
class KernelDoubleArrays : public testing::Test {};
using SingleScalars = testing::Types<float, std::complex<float>>;
TYPED_TEST_SUITE(KernelDoubleArrays, SingleScalars);

TYPED_TEST(KernelDoubleArrays, TheReportedResidualUsesTheDoublePrecisionValues) {
  using D = DoubleOf<TypeParam>;
  const Reference first = sensitive<D>(7.6e-7L);
  auto matrix = Matrix<TypeParam>::from_double(distribute<D>(first));
  Solver<TypeParam> solver(matrix, options_for("gmres", "none").set("rtol", 1e-4));
  const Column b{0, 0, 0, 1, 1, 1};
  const auto expect_true_report = [&](const Reference& a) {
    const Solved solved = solve_from_double(solver, matrix, b);
    const double residual = a.residual(b, solved.x);
    EXPECT_NEAR(solved.report.residual, residual, 1e-7);
    EXPECT_TRUE(solved.report.status != Status::converged || residual <= 1e-4);
    EXPECT_LT(residual, 0.9);  // At x = 0 both matrices would have the same residual.
  };
  expect_true_report(first);
  for (const long double gap : {1.01e-6L, 0.5L}) {
    const Reference next = sensitive<D>(gap);
    const Rows<D> own(next, matrix.first_row(), matrix.first_row() + matrix.local_rows());
    matrix.set_values_from_double(own.values);
    expect_true_report(next);
  }
}

TYPED_TEST(KernelDoubleArrays, ASolutionThatUnderflowsHasNotConverged) {
  const auto matrix = distribute<TypeParam>(tridiagonal(5, -1, 4, -1));
  Solver<TypeParam> solver(matrix);
  const Report report = solve_from_double(solver, matrix, Column(5, 3e-60L)).report;
  EXPECT_NE(report.status, Status::converged);
  EXPECT_NEAR(report.residual, 1, 1e-12);

  const std::vector<DoubleOf<TypeParam>> own(matrix.local_rows(), 3e-60);
  const auto b =
      Vectors<TypeParam>::from_double(matrix, {own.data(), Memory::host, std::ssize(own)});
  auto x = Vectors<TypeParam>::zeros(matrix);
  EXPECT_NE(solver.solve(b, x).status, Status::converged);
}

TEST(DoubleArrays, ValuesOutsideTheSingleRangeAreRefusedWithTheirRow) {
  const Reference a = tridiagonal(5, -1, 4, -1);
  auto matrix = distribute<float>(a);
  Solver<float> solver(matrix);
  const auto expect_refused = [&](const Reference& bad, const char* cause) {
    EXPECT_CONTAINS(
        shared_error_of([&] { return Matrix<float>::from_double(distribute<double>(bad)); }),
        cause);
    const Rows<double> own(bad, matrix.first_row(), matrix.first_row() + matrix.local_rows());
    EXPECT_CONTAINS(shared_error_of([&] { matrix.set_values_from_double(own.values); }), cause);
  };
  Reference bad = a;
  bad.at(3, 2) = 1e40L;
  expect_refused(bad, "row 4, column 3 is too large for single precision");
  bad.rows[3] = a.scaled(1e-42L).rows[3];
  expect_refused(bad, "row 4 are too small for single precision");
  EXPECT_CONTAINS(shared_error_of([&] {
                    return solve_from_double(solver, matrix, {1, 1, 1e39L, 1, 1});
                  }),
                  "row 3 of the right-hand side is too large for single precision");
  EXPECT_LE(a.residual(Column(5, 1), solve_from_double(solver, matrix, Column(5, 1)).x), 1e-4);
}

TEST(DoubleArrays, AnEntryThatUnderflowsStaysInThePattern) {
  const Reference a = tridiagonal(5, -1, 4, -1);
  Reference faint = a;
  faint.at(0, 1) = 1e-70L;
  EXPECT_EQ(Matrix<float>::from_double(distribute<double>(faint)).nnz(), a.entries());
}

}  // namespace
}  // namespace strake::test
