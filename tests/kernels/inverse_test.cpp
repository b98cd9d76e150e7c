// Tests the dense triangular inverse on one rank's arrays.
#include "core/triangular/dense_inverse.hpp"
#include "tests/support/triangles.hpp"

#ifdef STRAKE_WITH_CUDA
#include "kernels/cuda/cuda_device.hpp"
#endif

namespace strake::test {
namespace {

/// A column-major triangle. All other elements hold a sentinel that must not be used or changed.
template <class T>
class Framed {
 public:
  Framed(const Reference& a, const TriangularOptions& options)
      : n_(static_cast<Index>(a.size())),
        kind_{options.triangle == Triangle::upper, options.diagonal == Diagonal::unit} {
    Column all(Count{n_} * (n_ + 3), kOutside);
    for (Count j = 0; j < n_; ++j) {
      for (Count i = 0; i < n_; ++i) {
        if (kind_.stores(i, j)) all[j * (n_ + 3) + i] = a.rows[i].contains(j) ? a.rows[i].at(j) : 0;
      }
    }
    values_ = upload<T>(all);
  }

  DenseView<T> view() { return {values_.data(), Memory::device, n_, n_, n_ + 3}; }
  /// Runs the GPU's blocked algorithm on any device.
  void invert_by_panels_of(Index width) {
    Buffer<Native<T>> workspace(device(), Count{n_} * width);
    invert_by_panels<Native<T>>(device(),
                                {reinterpret_cast<Native<T>*>(values_.data()), n_, n_, n_ + 3},
                                kind_, width, workspace.data());
  }

  [[nodiscard]] Column triangle() const {
    Column all = download(values_);
    Column triangle(Count{n_} * n_);
    for (Count j = 0; j < n_; ++j) {
      triangle[j * n_ + j] = 1;
      for (Count i = 0; i < n_; ++i) {
        if (kind_.stores(i, j))
          triangle[j * n_ + i] = std::exchange(all[j * (n_ + 3) + i], kOutside);
      }
    }
    EXPECT_EQ(all, Column(all.size(), kOutside));
    return triangle;
  }

 private:
  static constexpr long double kOutside = 0x1p40;
  Index n_;
  TriangleKind kind_;
  Buffer<T> values_;
};

template <class T>
class KernelInverses : public testing::Test {};
TYPED_TEST_SUITE(KernelInverses, PublicScalars);

TYPED_TEST(KernelInverses, AgreeWithSubstitution) {
  using T = TypeParam;
  Random random(1, kComplexScalar<T>);
  for (const TriangularOptions& options : triangular_variants()) {
    if (options.operation != Operation::none) continue;
    for (const Count n : {0, 1, 2, 3, 67}) {
      SCOPED_TRACE(n);
      const Reference a = with_tame_triangles(random, random.sparse(n, n, 200, n));
      const Column expected = inverse_of(operated(a, options));
      Framed<T> simple(a, options);
      EXPECT_EQ(invert_triangle(context(), simple.view(), options.triangle, options.diagonal),
                Pivot{});
      EXPECT_LT(relative_error(simple.triangle(), expected), 15 * kUnit<T>);
      Framed<T> blocked(a, options);
      blocked.invert_by_panels_of(16);
      EXPECT_LT(relative_error(blocked.triangle(), expected), 15 * kUnit<T>);
    }
  }
}

TYPED_TEST(KernelInverses, AreStableOnAnIllConditionedTriangle) {
  using T = TypeParam;
  const Reference lower = ill_conditioned_triangle<T>(256);
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    const Reference a =
        triangle == Triangle::lower ? lower : operated(lower, {.operation = Operation::transpose});
    Framed<T> simple(a, {triangle});
    EXPECT_EQ(invert_triangle(context(), simple.view(), triangle), Pivot{});
    EXPECT_LT(inverse_test_ratio<T>(a, simple.triangle()), 30);
    Framed<T> blocked(a, {triangle});
    blocked.invert_by_panels_of(48);
    EXPECT_LT(inverse_test_ratio<T>(a, blocked.triangle()), 30);
  }
}

TEST(KernelInverse, ReportsAZeroPivotBeforeOverwritingAnything) {
  Reference a = tridiagonal(40, 1, 2, 0);
  a.at(17, 17) = a.at(30, 30) = 0;
  Framed<double> framed(a, {});
  const Column before = framed.triangle();
  EXPECT_EQ(invert_triangle(context(), framed.view(), Triangle::lower),
            (Pivot{17, PivotKind::numerical}));
  EXPECT_EQ(framed.triangle(), before);
}

TEST(KernelInverse, PropagatesNan) {
  Reference a = tridiagonal(40, 1, 2, 0);
  a.at(20, 20) = std::numeric_limits<long double>::quiet_NaN();
  Framed<double> framed(a, {});
  EXPECT_EQ(invert_triangle(context(), framed.view(), Triangle::lower), Pivot{});
  EXPECT_TRUE(std::isnan(framed.triangle()[39].real()));
}

TEST(KernelInverse, TakesTheCallersStreamAndWorkspace) {
  const Reference a = tridiagonal(90, 1, 2, 0);
  Framed<double> framed(a, {});
  const std::size_t bytes = invert_triangle_workspace_bytes(context(), framed.view());
  EXPECT_LE(bytes, sizeof(double) * 90 * 90 / 2);
  Buffer<std::byte> workspace(device(), static_cast<Count>(bytes));
  const auto invert = [&](void* stream, std::size_t size) {
    return invert_triangle(context(), framed.view(), Triangle::lower, Diagonal::stored, stream,
                           {workspace.data(), size});
  };
  EXPECT_CONTAINS(error_of([&] { return invert(nullptr, bytes - 1); }),
                  fmt::format("the call needs {}", bytes));
  const Count allocations = device().counters().allocations;
  EXPECT_EQ(invert(nullptr, bytes), Pivot{});
  EXPECT_EQ(device().counters().allocations, allocations);
  EXPECT_EQ(framed.triangle(), inverse_of(a));
#ifdef STRAKE_WITH_CUDA
  if (device().backend() != Backend::cuda) return;
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  EXPECT_EQ(invert(stream, bytes), Pivot{});
  std::array<double, 3> first_column{};
  cudaMemcpyAsync(first_column.data(), framed.view().data, sizeof(first_column), cudaMemcpyDefault,
                  stream);
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  EXPECT_EQ(first_column, (std::array<double, 3>{2, 1, 0}));
#endif
}

TEST(KernelInverse, RefusesUnsupportedShapesAndLayouts) {
  std::vector<double> values(8, 1);
  const auto refusal = [&](DenseView<double> view) {
    return error_of([&] { return invert_triangle(context(), view, Triangle::lower); });
  };
  EXPECT_CONTAINS(refusal({values.data(), Memory::host, 2, 3}), "must be square");
  EXPECT_CONTAINS(refusal({values.data(), Memory::host, 2, 2, 1, 2}), "must lie by column");
  EXPECT_CONTAINS(refusal({values.data(), Memory::host, 2, 2, 1}), "leading dimension");
}

}  // namespace
}  // namespace strake::test
