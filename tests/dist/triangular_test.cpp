// Tests the triangular solve and the triangular inverse across ranks.
#include "tests/support/triangles.hpp"

namespace strake::test {
namespace {

template <class T>
void expect_solves(TriangularSolver<T>& solver, const Matrix<T>& like, const Reference& triangle,
                   Random& random, Count columns) {
  std::vector<Column> b(columns);
  for (Column& column : b) column = random.column(triangle.size());
  Vectors<T> given = distribute(like, b);
  auto apart = Vectors<T>::zeros(like, columns);
  Vectors<T>& x = random.below(2) == 0 ? given : apart;
  EXPECT_EQ(solver.solve(T(-2), given, x), Pivot{});
  const Column own = exact(x.to_host());
  for (Count j = 0; j < columns; ++j) {
    EXPECT_LE(relative_error(gather(part_of(own, j * like.local_rows(), like.local_rows())),
                             substituted(triangle, scaled(b[j], -2))),
              10 * kUnit<T>);
  }
}

template <class T>
Column whole_inverse(const TriangleInverse<T>& inverse) {
  EXPECT_EQ(inverse.pivot, Pivot{});
  Column all;
  for (Count j = 0; inverse.columns && j < inverse.columns->columns(); ++j) {
    const Column column = gather(*inverse.columns, j);
    all.insert(all.end(), column.begin(), column.end());
  }
  return all;
}

template <class T>
class Triangles : public testing::Test {};
TYPED_TEST_SUITE(Triangles, PublicScalars);

TYPED_TEST(Triangles, SolvesMatchSubstitutionInEveryVariant) {
  using T = TypeParam;
  Random random(1, kComplexScalar<T>);
  for (const TriangularOptions& options : triangular_variants()) {
    const Count n = random.below(3) == 0 ? random.below(4) : random.below(200);
    const Reference a =
        with_tame_triangles(random, random.sparse(n, n, 9, 1 + random.below(n + 1)));
    const Matrix<T> matrix = distribute<T>(a, random_partition(random, n));
    TriangularSolver<T> solver(matrix, options);
    expect_solves(solver, matrix, operated(a, options), random,
                  random.below(2) == 0 ? 1 : random.below(20));
  }
}

TEST(HardCase, ATriangularAnalysisIsReusedForAnyColumnsAndNewValues) {
  Random random(2, false);
  const Reference a = operated(laplace2d(100), {});
  const auto matrix = distribute<double>(a);
  TriangularSolver<double> solver(matrix);
  for (const Count columns : {1, 32, 33, 257}) expect_solves(solver, matrix, a, random, columns);
  Reference next = with_tame_triangles(random, a);
  solver.set_values(distribute<double>(next));
  const Reference solved = next;
  next.at(9999, 3) = 1;
  EXPECT_CONTAINS(shared_error_of([&] { solver.set_values(distribute<double>(next)); }),
                  "another pattern");
  expect_solves(solver, matrix, solved, random, 2);
}

TEST(Triangle, ReportsTheLowestZeroPivotOnEveryRank) {
  Reference a = tridiagonal(12, 1, 4, 1);
  const auto expect_pivot = [&](Pivot expected) {
    const auto matrix = distribute<double>(a);
    auto x = Vectors<double>::ones(matrix);
    EXPECT_EQ(TriangularSolver<double>(matrix, {Triangle::upper}).solve(2, x, x), expected);
    EXPECT_EQ(gather(x), Column(12, 1));
    const TriangleInverse<double> inverse = invert_triangle(matrix, Triangle::lower);
    EXPECT_EQ(inverse.pivot, expected);
    EXPECT_FALSE(inverse.columns);
    EXPECT_EQ(invert_triangle(matrix, Triangle::lower, Diagonal::unit).pivot, Pivot{});
  };
  a.at(11, 11) = 0;
  expect_pivot({11, PivotKind::numerical});
  a.rows[7].erase(7);
  expect_pivot({7, PivotKind::structural});
}

TYPED_TEST(Triangles, InversesMatchSubstitution) {
  using T = TypeParam;
  Random random(3, kComplexScalar<T>);
  for (const TriangularOptions& options : triangular_variants()) {
    if (options.operation != Operation::none) continue;
    for (const Count n : {random.below(2), 2 + random.below(60), 129 + random.below(30)}) {
      const Reference a = with_tame_triangles(random, random.sparse(n, n, 30, n));
      const auto inverse = invert_triangle(distribute<T>(a, random_partition(random, n)),
                                           options.triangle, options.diagonal);
      EXPECT_LT(relative_error(whole_inverse(inverse), inverse_of(operated(a, options))),
                15 * kUnit<T>)
          << n;
    }
  }
}

TEST(Triangle, InversionIsStableOnAnIllConditionedMatrix) {
  const Reference lower = ill_conditioned_triangle<double>(256);
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    const Reference a =
        triangle == Triangle::lower ? lower : operated(lower, {.operation = Operation::transpose});
    EXPECT_LT(inverse_test_ratio<double>(
                  a, whole_inverse(invert_triangle(distribute<double>(a), triangle))),
              30);
  }
}

TEST(Triangle, RefusesANonSquareMatrix) {
  const auto wide = distribute<double>(from_dense({{1, 2, 3}, {4, 5, 6}}));
  EXPECT_CONTAINS(shared_error_of([&] { const TriangularSolver<double> solver(wide); }),
                  "must be square");
  EXPECT_CONTAINS(shared_error_of([&] { return invert_triangle(wide, Triangle::lower); }),
                  "must be square");
}

TEST(Triangle, RefusesAnInverseTooLargeForMemory) {
  const Matrix<double> large(Input(context(), "laplace2d:1000"));
  EXPECT_CONTAINS(shared_error_of([&] { return invert_triangle(large, Triangle::lower); }),
                  "takes 8000000000000 bytes");
}

}  // namespace
}  // namespace strake::test
