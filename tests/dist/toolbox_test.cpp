#include "tests/support/local.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

template <class T>
Matrix<T> scatter(Random& random, const Reference& a) {
  return distribute<T>(a, random_partition(random, a.size()));
}

/// Returns the matrix that place(result, i, j, value) builds from the entries of `a`.
template <class Place>
Reference mapped(const Reference& a, Count rows, Count columns, Place place) {
  Reference result(rows, columns);
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) place(result, i, j, value);
  }
  return result;
}

Reference band(const Reference& a, Count lowest, Count highest) {
  return mapped(a, a.size(), a.cols, [&](Reference& to, Count i, Count j, Exact v) {
    if (j - i >= lowest && j - i <= highest) to.at(i, j) = v;
  });
}

Reference plus(Reference a, const Reference& b) {
  mapped(b, 0, 0, [&](Reference& /*none*/, Count i, Count j, Exact v) { a.at(i, j) += v; });
  return a;
}

Reference adjoint(const Reference& a, bool conjugates) {
  return mapped(a, a.cols, a.size(), [&](Reference& to, Count i, Count j, Exact v) {
    to.at(j, i) = conjugates ? std::conj(v) : v;
  });
}

long double row_norm(const Reference& a, Count i) {
  long double squares = 0;
  for (const auto& [j, value] : a.rows[i]) squares += std::norm(value);
  return std::sqrt(squares);
}

template <class T>
class Toolbox : public testing::Test {};
TYPED_TEST_SUITE(Toolbox, PublicScalars);

TYPED_TEST(Toolbox, OperationsMatchTheReference) {
  using T = TypeParam;
  Random random(1, kComplexScalar<T>);
  const std::vector<std::string> formats = test_formats();
  for (int trial = 0; trial < 6; ++trial) {
    const Count rows = trial == 0 ? 0 : random.below(50);
    const Reference a = awkward(random, rows, trial % 2 == 0 ? rows : random.below(50));
    const Reference b = awkward(random, rows, a.cols);
    const Matrix<T> on_a = scatter<T>(random, a);
    const Matrix<T> on_b = scatter<T>(random, b);
    EXPECT_EQ(reference_of(transpose(on_a)), adjoint(a, false));
    EXPECT_EQ(reference_of(conjugate_transpose(on_a)), adjoint(a, true));
    EXPECT_EQ(reference_of(triangle(on_a, Triangle::lower)), band(a, -99, 0));
    EXPECT_EQ(reference_of(triangle(on_a, Triangle::upper)), band(a, 0, 99));
    EXPECT_EQ(reference_of(merge(on_a, on_b)), plus(band(a, -99, -1), band(b, 0, 99)));
    EXPECT_EQ(reference_of(drop_zeros(on_a)), without_zeros(a));
    const auto distance = static_cast<double>(plus(a, b.scaled(-1)).frobenius_norm());
    EXPECT_NEAR(diff(on_a, on_b), distance, 1e-14 * distance);
    const std::string& format = formats[random.below(std::ssize(formats))];
    EXPECT_EQ(reference_of(round_trip(on_a, format)), loses_zeros(format) ? without_zeros(a) : a)
        << format;
    EXPECT_EQ(diff(Matrix<T>(LocalMatrix<T>(on_a).convert(format, 1).transfer(Memory::host)), on_a),
              0)
        << format;
  }
}

TYPED_TEST(Toolbox, ScalingsAndTheirFactorsMatchTheReference) {
  using T = TypeParam;
  Random random(2, kComplexScalar<T>);
  const Reference a = random.dominant(37, false);
  const Reference by_column = adjoint(a, false);
  const Matrix<T> matrix = scatter<T>(random, a);
  for (const Scaling kind :
       {Scaling::unit_row, Scaling::unit_col, Scaling::unit_row_col, Scaling::unit_diag}) {
    Column left(a.size(), 1);
    Column right(a.size(), 1);
    for (Count i = 0; i < a.size(); ++i) {
      if (kind == Scaling::unit_row) left[i] = 1 / row_norm(a, i);
      if (kind == Scaling::unit_col) right[i] = 1 / row_norm(by_column, i);
      if (kind == Scaling::unit_row_col) left[i] = right[i] = 1 / std::sqrt(row_norm(a, i));
      if (kind == Scaling::unit_diag) left[i] = right[i] = 1 / std::sqrt(std::abs(a.rows[i].at(i)));
    }
    const Reference expected = mapped(
        a, a.size(), a.cols,
        [&](Reference& to, Count i, Count j, Exact v) { to.at(i, j) = left[i] * v * right[j]; });
    const Scaled<T> result = scale(matrix, kind);
    EXPECT_LE(plus(expected, reference_of(result.matrix).scaled(-1)).frobenius_norm(),
              3 * kUnit<T> * expected.frobenius_norm());
    EXPECT_LE(relative_error(gather(exact(result.row_factors)), left), 1e-15);
    EXPECT_LE(relative_error(gather(exact(result.column_factors)), right), 1e-15);
  }
}

TYPED_TEST(Toolbox, SlicesMatchTheirDefinition) {
  using T = TypeParam;
  Random random(3, kComplexScalar<T>);
  for (int trial = 0; trial < 8; ++trial) {
    const Count n = trial == 0 ? 0 : random.below(40);
    const Reference a = awkward(random, n, n);
    const Count slices = 1 + random.below(trial % 2 == 0 ? 4 : 50);
    const Count index = random.below(slices);
    const MatrixSlice<T> got = slice(scatter<T>(random, a), slices, index);
    const Count start = std::min(index * ((n + slices - 1) / slices), n);
    const Count end = std::min((index + 1) * ((n + slices - 1) / slices), n);
    ASSERT_EQ(std::pair(got.start, got.end), std::pair(start, end));

    Reference padded = a;
    std::map<Count, long double> halo;
    for (Count i = 0; i < n; ++i) {
      if (i < start || i >= end) padded.rows[i] = {{i, 1}};
      for (const auto& [j, value] : a.rows[i]) {
        if (i >= start && i < end && (j < start || j >= end)) halo[j] += std::abs(value);
      }
    }
    EXPECT_EQ(reference_of(got.padded), padded);
    ASSERT_EQ(got.halo.size(), halo.size());
    for (std::size_t k = 0; const auto& [column, weight] : halo) {
      EXPECT_EQ(got.halo[k], column);
      EXPECT_NEAR(got.halo_weight[k++], weight, 1e-14 * weight);
    }
    const Column x = random.column(n);
    Column sum = reference_of(got.local).times(part_of(x, start, end - start));
    const Column rest = reference_of(got.nonlocal).times(x);
    std::transform(sum.begin(), sum.end(), rest.begin(), sum.begin(), std::plus());
    EXPECT_EQ(sum, part_of(a.times(x), start, end - start));
  }
}

TYPED_TEST(Toolbox, WrittenFilesReadBackExactly) {
  using T = TypeParam;
  Random random(4, kComplexScalar<T>);
  Reference a = awkward(random, 23, 31).scaled(1 / 3.0L);
  a.at(22, 0) = std::numeric_limits<Real<Native<T>>>::denorm_min();
  const Matrix<T> matrix = scatter<T>(random, a);
  for (const auto& [name, bits] : {std::pair("w.mtx", 0),
                                   {"w.mtx.gz", 0},
                                   {"w.petsc", 32},
                                   {"w.petsc", 64},
                                   {"w.petsc.gz", 0}}) {
    const std::string path = scratch_path(name);
    matrix.write(path, bits);
    EXPECT_EQ(reference_of(Matrix<T>(Input(context(), path))), reference_of(matrix))
        << name << bits;
  }
}

TEST(ToolboxErrors, NameTheCauseOnEveryRank) {
  const auto wide = distribute<double>(from_dense({{1, 0, 2}, {3, 0, 0}}));
  const auto square = distribute<double>(from_dense({{1, 2, 0}, {3, 0, 4}, {0, 0, 0}}));
  EXPECT_CONTAINS(shared_error_of([&] { return scale(wide, Scaling::unit_col); }),
                  "column 2 is zero");
  EXPECT_CONTAINS(shared_error_of([&] { return scale(square, Scaling::unit_row); }),
                  "row 3 is zero");
  EXPECT_CONTAINS(shared_error_of([&] { return scale(square, Scaling::unit_diag); }),
                  "diagonal entry of row 2 is zero");
  EXPECT_CONTAINS(shared_error_of([&] { return scale(wide, Scaling::unit_diag); }),
                  "square matrix, not 2 x 3");
  EXPECT_CONTAINS(shared_error_of([&] {
                    return scale(distribute<double>(from_dense({{1e-300, 1e300}, {0, 1e-300}})),
                                 Scaling::unit_diag);
                  }),
                  "row 1 would overflow");
  EXPECT_CONTAINS(shared_error_of([&] { return diff(wide, square); }),
                  "the shapes differ: 2 x 3 and 3 x 3");
  EXPECT_CONTAINS(shared_error_of([&] { return merge(wide, square); }), "the shapes differ");
  EXPECT_CONTAINS(shared_error_of([&] { return slice(wide, 2, 0); }), "only a square matrix");
  EXPECT_CONTAINS(shared_error_of([&] { return slice(square, 2, 2); }), "outside 0 to 1");
  EXPECT_CONTAINS(shared_error_of([&] { square.write(scratch_path("a.rua")); }),
                  "ends in .mtx, .petsc, .npz");
  EXPECT_CONTAINS(shared_error_of([&] { write_spy(square, scratch_path("a.mtx")); }),
                  "must end in .png");
}

TEST(ToolboxText, ShowsASmallMatrixInFull) {
  EXPECT_EQ(to_text(distribute<double>(from_dense({{1.5, 0}, {0, -20}}))),
            "2 x 2, 2 entries\n     1    2\n1  1.5    .\n2    .  -20\n");
}

TEST(ToolboxText, ShowsTheCornersOfALargeMatrix) {
  const std::vector<std::string> lines =
      split(to_text(distribute<double>(tridiagonal(100, 1, 2, 3))), '\n');
  ASSERT_EQ(lines.size(), 15);
  EXPECT_EQ(lines.back(), "100    .    .    .    .  ...    .    .    1    2");
}

TEST(HardCase, TheOrderOfEntriesWithinARowDoesNotChangeTheResult) {
  Random random(5, false);
  const Reference a = random.dominant(60, false);
  const Column b = random.column(60);
  const Options options = options_for("bicgstab", "jacobi");
  const Matrix<double> sorted = distribute<double>(a);
  const Solved expected = solve(sorted, b, options);
  expect_converged(a, b, expected);

  Rows<double> own(a, sorted.first_row(), sorted.first_row() + sorted.local_rows());
  for (Count i = 0; i < sorted.local_rows(); ++i) {
    std::reverse(own.columns.begin() + own.offsets[i], own.columns.begin() + own.offsets[i + 1]);
    std::reverse(own.values.begin() + own.offsets[i], own.values.begin() + own.offsets[i + 1]);
  }
  for (Count& offset : own.offsets) ++offset;
  EXPECT_EQ(
      solve(Matrix<double>(context(), 60, own.offsets, own.columns, own.values), b, options).x,
      expected.x);
  EXPECT_EQ(solve(Matrix<double>(LocalMatrix<double>(sorted).convert("csrd", 1)), b, options).x,
            expected.x);
}

TEST(ToolboxBlocks, AreDetectedEvenWhenThePartitionSplitsThem) {
  Random random(6, false);
  const Reference nodes = tridiagonal(90, 1, 1, 1);
  const Reference a = mapped(nodes, 270, 270, [&](Reference& to, Count i, Count j, Exact /*one*/) {
    for (Count k = 0; k < 9; ++k)
      to.at(3 * i + k / 3, 3 * j + k % 3) = random.value() + Exact(i == j && k % 4 == 0 ? 64 : 0);
  });
  const Column b = random.column(270);
  const Solved solved = solve(distribute<double>(a), b, options_for("gmres", "jacobi"));
  expect_converged(a, b, solved);
  EXPECT_EQ(solved.report.storage, "bcsr:3");
}

}  // namespace
}  // namespace strake::test
