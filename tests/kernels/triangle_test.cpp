// Tests the sparse triangular solve on one rank's arrays.
#include "core/triangular/sparse_triangle.hpp"
#include "tests/support/local.hpp"
#include "tests/support/triangles.hpp"

namespace strake::test {
namespace {

/// A multivector on the device, with gaps that must not be changed.
template <class T>
class Padded {
 public:
  static constexpr long double kGap = 77;

  Padded(const std::vector<Column>& columns, Count rows, bool by_row)
      : view_{nullptr,
              Memory::device,
              rows,
              std::ssize(columns),
              by_row ? 1 : rows + 2,
              by_row ? std::ssize(columns) + 1 : 1} {
    Column all((rows + 2) * (view_.columns + 1), kGap);
    for (Count j = 0; j < view_.columns; ++j) {
      for (Count i = 0; i < rows; ++i) all[i * view_.stride + j * view_.leading] = columns[j][i];
    }
    values_ = upload<T>(all);
    view_.data = values_.data();
  }

  [[nodiscard]] DenseView<T> view() const { return view_; }
  [[nodiscard]] std::vector<Column> columns() const {
    Column all = download(values_);
    std::vector<Column> columns(view_.columns, Column(view_.rows));
    for (Count j = 0; j < view_.columns; ++j) {
      for (Count i = 0; i < view_.rows; ++i)
        columns[j][i] = std::exchange(all[i * view_.stride + j * view_.leading], kGap);
    }
    EXPECT_EQ(all, Column(all.size(), kGap));
    return columns;
  }

 private:
  DenseView<T> view_;
  Buffer<T> values_;
};

template <class T>
void expect_solves(LocalTriangularSolver<T>& solver, const Reference& triangle, Random& random,
                   Count columns) {
  const Count n = triangle.size();
  std::vector<Column> b(columns);
  for (Column& column : b) column = random.column(n);
  const Exact alpha = random.below(2) == 0 ? 1 : random.value() + 2.0L;
  const Padded<T> given(b, n, random.below(2) == 0);
  const Padded<T> apart(std::vector(columns, Column(n)), n, random.below(2) == 0);
  const Padded<T>& result = random.below(2) == 0 ? given : apart;
  EXPECT_FALSE(solver.solve(rounded<T>(alpha), given.view(), result.view()).is_zero());
  const std::vector<Column> x = result.columns();
  for (Count j = 0; j < columns; ++j) {
    for (Exact& value : b[j]) value *= alpha;
    EXPECT_LE(relative_error(x[j], substituted(triangle, b[j])), 10 * kUnit<T>) << "column " << j;
  }
}

template <class T>
class KernelTriangles : public testing::Test {};
TYPED_TEST_SUITE(KernelTriangles, PublicScalars);

TYPED_TEST(KernelTriangles, SolveInEveryVariant) {
  using T = TypeParam;
  Random random(1, kComplexScalar<T>);
  for (TriangularOptions options : triangular_variants()) {
    for (const Count n : {Count{0}, Count{1}, 2 + random.below(60), 257 + random.below(300)}) {
      SCOPED_TRACE(n);
      const Reference a = with_tame_triangles(
          random, random.sparse(n, n, 1 << random.below(8), 1 + random.below(n + 1)));
      options.level_analysis = random.below(4) != 0;
      const LocalMatrix<T> matrix = local_matrix<T>(a).convert(random.below(4) == 0 ? "coo" : "csr",
                                                               static_cast<int>(random.below(2)));
      LocalTriangularSolver<T> solver(matrix, options);
      for (const Count columns : {Count{0}, Count{1}, 2 + random.below(20)})
        expect_solves(solver, operated(a, options), random, columns);
    }
  }
}

TEST(KernelTriangle, SolvesBidiagonalArrowAndDenseTriangles) {
  Random random(2, false);
  for (const Reference& pattern :
       {tridiagonal(3000, 1, 1, -1), arrow(random, 3000), random.sparse(150, 150, 2000, 150)}) {
    const Reference a = with_tame_triangles(random, pattern);
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      LocalTriangularSolver<double> solver(local_matrix<double>(a), {triangle});
      for (const Count columns : {1, 3})
        expect_solves(solver, operated(a, {triangle}), random, columns);
    }
  }
}

TEST(KernelTriangle, SchedulesTheRowsInTheFewestLevels) {
  Random random(3, false);
  for (const Reference& a : {laplace2d(37), tridiagonal(700, 1, 1, 1),
                             random.sparse(900, 900, 6, 5), random.sparse(900, 900, 40, 900)}) {
    for (const bool is_upper : {false, true}) {
      std::vector<Index> levels(a.size());
      for (Count turn = 0; turn < a.size(); ++turn) {
        const Count i = is_upper ? a.size() - 1 - turn : turn;
        for (const auto& [j, value] : a.rows[i]) {
          if (is_upper ? j > i : j < i) levels[i] = std::max(levels[i], levels[j] + 1);
        }
      }
      const Uploaded<double> csr(csr_of<double>(a));
      const SparseTriangle<double> triangle(
          device(),
          {static_cast<Index>(a.size()), csr.arrays().offsets, csr.arrays().column_indices},
          static_cast<Index>(a.entries()), {{is_upper, true}});
      EXPECT_EQ(triangle.levels().count, *std::max_element(levels.begin(), levels.end()) + 1);
      const std::vector<Index> order = triangle.order().to_host();
      EXPECT_TRUE(std::is_sorted(order.begin(), order.end(),
                                 [&](Index i, Index j) { return levels[i] < levels[j]; }));
    }
  }
}

TEST(KernelTriangle, ReusesOneAnalysisForAnyColumnsAndNewValuesLong) {
  Random random(4, false);
  Reference a = laplace2d(100);
  const Uploaded<double> arrays(csr_of<double>(a));
  LocalTriangularSolver<double> solver(LocalMatrix<double>(context(), arrays.arrays()));
  for (const Count columns : {1, 32, 33, 257})
    expect_solves(solver, operated(a, {}), random, columns);

  const Reference old = std::exchange(a, with_tame_triangles(random, a));
  const std::vector<double> values = csr_of<double>(a).values;
  device().transfer(const_cast<double*>(arrays.arrays().values), values.data(),
                    values.size() * sizeof(double));
  expect_solves(solver, operated(old, {}), random, 1);
  solver.refresh();
  expect_solves(solver, operated(a, {}), random, 33);
}

TEST(KernelTriangle, ReportsTheLowestZeroPivotAndWritesNothing) {
  Reference a = tridiagonal(600, 1, 4, 1);
  const Padded<double> x({Column(600, 3)}, 600, false);
  const auto pivot_of = [&](const TriangularOptions& options) {
    LocalTriangularSolver<double> solver(local_matrix<double>(a), options);
    const Pivot pivot = solver.solve(1, x.view(), x.view());
    EXPECT_EQ(pivot, solver.pivot());
    return pivot;
  };
  a.rows[400].erase(400);
  a.at(599, 599) = 0;
  EXPECT_EQ(pivot_of({Triangle::upper}), (Pivot{400, PivotKind::structural}));
  a.at(7, 7) = 0;
  EXPECT_EQ(pivot_of({.operation = Operation::transpose}), (Pivot{7, PivotKind::numerical}));
  EXPECT_EQ(x.columns().front(), Column(600, 3));
  EXPECT_EQ(pivot_of({.diagonal = Diagonal::unit}), Pivot{});
}

TEST(KernelTriangle, TakesAlphaThePivotAndTheWorkspaceInDeviceMemory) {
  const Reference a = from_dense({{2, 9}, {1, 4}});
  LocalTriangularSolver<double> solver(local_matrix<double>(a));
  const Padded<double> x({{2, 5}, {4, 2}, {0, 8}}, 2, false);
  const Buffer<double> alpha = upload<double>({-2});
  Buffer<Pivot> pivot(device(), 1);
  Buffer<std::byte> workspace(device(), static_cast<Count>(solver.workspace_bytes(3)));
  const Count allocations = device().counters().allocations;
  const std::span storage(workspace.data(), workspace.bytes());
  EXPECT_EQ(solver.solve(alpha.data(), x.view(), x.view(), pivot.data(), storage), Pivot{});
  EXPECT_EQ(device().counters().allocations, allocations);
  EXPECT_EQ(x.columns(), (std::vector<Column>{{-2, -2}, {-4, 0}, {0, -4}}));
  EXPECT_EQ(pivot.to_host().front(), Pivot{});
  EXPECT_CONTAINS(error_of([&] { return solver.solve(1, x.view(), x.view(), storage.first(16)); }),
                  "the workspace has 16 bytes");

  LocalTriangularSolver<double> singular(local_matrix<double>(from_dense({{2, 9}, {1, 0}})));
  const double one = 1;
  EXPECT_TRUE(singular.solve(&one, x.view(), x.view(), pivot.data()).is_zero());
  EXPECT_EQ(pivot.to_host().front(), (Pivot{1, PivotKind::structural}));
}

TEST(KernelTriangle, SolvesUnsortedArraysOnTheHost) {
  const std::vector<Index> offsets{1, 3, 6};
  const std::vector<Index> columns{2, 1, 2, 1, 2};
  const std::vector<double> values{9, 2, 3, 1, 1};
  const LocalMatrix<double> a(context(), {.rows = 2,
                                          .cols = 2,
                                          .entries = 5,
                                          .base = 1,
                                          .offsets = offsets.data(),
                                          .column_indices = columns.data(),
                                          .values = values.data()});
  std::vector<double> x{2, 5};
  const DenseView<double> view{x.data(), Memory::host, 2};
  EXPECT_EQ(LocalTriangularSolver<double>(a).solve(1, view, view), Pivot{});
  EXPECT_EQ(x, (std::vector<double>{1, 1}));
}

TYPED_TEST(KernelTriangles, PropagateANanThatEqualsThePendingMarker) {
  using T = TypeParam;
  constexpr Count kOrder = 700;
  const T marker = std::bit_cast<T>(pending<Native<T>>());
  for (const bool is_in_matrix : {false, true}) {
    OwnArrays<T> own = csr_of<T>(tridiagonal(kOrder, 1, 2, 0));
    std::vector<T> b(kOrder, T(1));
    (is_in_matrix ? own.values[own.offsets[300]] : b[300]) = marker;
    const Uploaded<T> arrays(own);
    auto x = Buffer<T>::from_host(device(), b);
    const DenseView<T> view{x.data(), Memory::device, kOrder};
    EXPECT_EQ(LocalTriangularSolver<T>(LocalMatrix<T>(context(), arrays.arrays()))
                  .solve(T(1), view, view),
              Pivot{});
    const Column result = download(x);
    for (Count i = 0; i < kOrder; ++i) ASSERT_EQ(std::isnan(result[i].real()), i >= 300) << i;
  }
}

TEST(KernelTriangle, RefusesANonSquareOrBlockMatrix) {
  const auto made = [](const LocalMatrix<double>& a) {
    return error_of([&] { const LocalTriangularSolver<double> solver(a); });
  };
  const LocalMatrix<double> a = local_matrix<double>(from_dense({{1, 0}, {1, 1}}));
  EXPECT_CONTAINS(made(local_matrix<double>(from_dense({{1, 2}}))), "1 x 2, and must be square");
  EXPECT_CONTAINS(made(a.convert("bcsr:2")), "convert the matrix to csr");
}

TEST(KernelTriangle, RefusesMismatchedOrOverlappingVectors) {
  const LocalMatrix<double> a = local_matrix<double>(from_dense({{1, 0}, {1, 1}}));
  LocalTriangularSolver<double> solver(a);
  Buffer<double> values = upload<double>(Column(9));
  const DenseView<double> three_rows{values.data(), Memory::device, 3};
  EXPECT_CONTAINS(error_of([&] { return solver.solve(1, three_rows, three_rows); }),
                  "has 2 rows, but b is 3 x 1");
  const DenseView<double> by_column{values.data(), Memory::device, 2, 2};
  const DenseView<double> by_row{values.data(), Memory::device, 2, 2, 1, 2};
  EXPECT_CONTAINS(error_of([&] { return solver.solve(1, by_column, by_row); }), "b and x overlap");
}

}  // namespace
}  // namespace strake::test
