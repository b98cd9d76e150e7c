#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

template <class T>
class KernelDense : public testing::Test {};
TYPED_TEST_SUITE(KernelDense, PublicScalars);

TYPED_TEST(KernelDense, OperationsOnStridedViewsMatchTheReferenceAndSkipTheGaps) {
  using T = TypeParam;
  Random random(1, kComplexScalar<T>);
  for (const auto& [rows, columns] :
       {std::pair<Count, Count>(0, 2), {3, 0}, {1, 1}, {1024, 7}, {5, 300}}) {
    // x is column-major with gaps, and y is row-major.
    const Column x = random.column((2 * rows + 3) * columns);
    Column y = random.column(rows * (columns + 1));
    const Buffer<T> on_x = upload<T>(x);
    Buffer<T> on_y = upload<T>(y);
    const DenseView<const T> x_view{on_x.data(), Memory::device, rows, columns, 2 * rows + 3, 2};
    const DenseView<T> y_view{on_y.data(), Memory::device, rows, columns, 1, columns + 1};
    const auto each = [&, m = rows, n = columns](const auto& body) {
      for (Count k = 0; k < m * n; ++k)
        body(k / m, x[k % m * 2 + k / m * (2 * m + 3)], y[k % m * (n + 1) + k / m]);
    };
    Column dots(columns);
    Column squares(columns);
    each([&](Count j, Exact a, Exact b) {
      dots[j] += std::conj(a) * b;
      squares[j] += std::norm(a);
    });
    for (Exact& square : squares) square = std::sqrt(square);
    EXPECT_LE(relative_error(exact(dot<T>(context(), x_view, y_view)), dots), 2 * kUnit<T>);
    EXPECT_LE(relative_error(exact(column_norms<T>(context(), x_view)), squares), 1e-15);

    const Exact alpha = random.value();
    axpy(context(), rounded<T>(alpha), x_view, y_view);
    scale(context(), -2, y_view);
    each([&](Count /*j*/, Exact a, Exact& b) { b = -2.0L * (b + alpha * a); });
    EXPECT_LE(relative_error(download(on_y), y), 3 * kUnit<T>);
    copy(context(), x_view, y_view);
    each([&](Count /*j*/, Exact a, Exact& b) { b = a; });
    EXPECT_EQ(download(on_y), y);
  }
}

TEST(KernelDenseCalls, ComputeTheNormOfAHostArrayWithoutOverflow) {
  std::vector<double> values{3e200, 4e200, 0, 1};
  const DenseView<double> view{values.data(), Memory::host, 2, 2};
  EXPECT_NEAR(column_norms<double>(context(), view).at(0), 5e200, 1e186);
}

TEST(KernelDenseCalls, RefuseInvalidViews) {
  std::vector<double> values{3e200, 4e200, 0, 1};
  const DenseView<double> view{values.data(), Memory::host, 2, 2};
  EXPECT_CONTAINS(error_of([&] {
                    copy(context(), view, DenseView<double>{values.data(), Memory::host, 4});
                  }),
                  "x is 2 x 2, but y is 4 x 1");
  EXPECT_CONTAINS(error_of([&] {
                    scale(context(), 2, DenseView<double>{values.data(), Memory::host, 2, 2, 1});
                  }),
                  "run into each other");
  EXPECT_CONTAINS(error_of([&] {
                    scale(context(), 2, DenseView<double>{nullptr, Memory::host, 2});
                  }),
                  "null pointer");
}

TEST(KernelDenseCalls, ReduceMoreColumnsThanTheCudaGridLimit) {
  const Column x = Random(2, false).column(70'000);
  Buffer<double> on_x = upload<double>(x);
  const std::vector<double> norms =
      column_norms<double>(context(), {on_x.data(), Memory::device, 1, on_x.size()});
  for (const Count j : {0, 65'534, 65'535, 69'999}) EXPECT_EQ(norms.at(j), std::abs(x[j]));
}

}  // namespace
}  // namespace strake::test
