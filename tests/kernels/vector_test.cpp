#include "kernels/drivers.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/reductions.hpp"
#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

/// These sizes lie just past a warp, a block, and a grid that has to loop.
constexpr std::array<Count, 6> kSizes{0, 1, 33, 1025, 9001, 300'007};

template <class T>
class KernelVector : public testing::Test {
 protected:
  Random random{1, kIsComplex<T>};

  static double norm_of(const Buffer<T>& x) {
    return ScaledSquares::norm(reduce_to_host(device(), x.size(), NormSquares<T>{x.data()}));
  }
};
TYPED_TEST_SUITE(KernelVector, NativeScalars);

TYPED_TEST(KernelVector, CopyScaleAndAxpyMatchTheReference) {
  using T = TypeParam;
  for (const Count n : kSizes) {
    const Exact alpha = this->random.value();
    const Column x = this->random.column(n + 1);
    Column expected = this->random.column(n + 1);
    const Buffer<T> on_x = upload<T>(x);
    Buffer<T> on_y = upload<T>(expected);
    Buffer<T> scaled_x(device(), n);
    for_each(device(), n, Copy<T>{on_x.data(), scaled_x.data()});
    for_each(device(), n, Scale<T>{rounded<T>(alpha), scaled_x.data()});
    for_each(device(), n, Axpy<T>{rounded<T>(alpha), scaled_x.data(), on_y.data()});
    for (Count i = 0; i < n; ++i) expected[i] += alpha * alpha * x[i];
    const Column y = download(on_y);
    EXPECT_LE(relative_error(y, expected), 3 * kEpsilon<T>) << n;
    EXPECT_EQ(y.back(), expected.back()) << "the element past the end was changed";
  }
}

TYPED_TEST(KernelVector, InnerProductsAndNormsMatchTheReference) {
  using T = TypeParam;
  for (const Count n : kSizes) {
    const Column x = this->random.column(n);
    const Column y = this->random.column(n);
    Exact expected = 0;
    for (Count i = 0; i < n; ++i) expected += std::conj(x[i]) * y[i];
    const Buffer<T> on_x = upload<T>(x);
    const Buffer<T> on_y = upload<T>(y);
    const auto sums = reduce_to_host(device(), n, Dot<T>{on_x.data(), on_y.data()});
    EXPECT_EQ(exact(read_sum<T>(sums.data())), expected) << "these sums are exact in double";
    EXPECT_DOUBLE_EQ(this->norm_of(on_x), static_cast<double>(norm(x)));
  }
}

TYPED_TEST(KernelVector, NormsNeitherOverflowNorUnderflow) {
  using T = TypeParam;
  using Limits = std::numeric_limits<Real<T>>;
  for (const long double unit : {Limits::min() * 4, Limits::max() / 8}) {
    const auto expected = static_cast<double>(5 * unit);
    EXPECT_NEAR(this->norm_of(upload<T>({3 * unit, 0, -4 * unit})), expected,
                2 * kEpsilon<T> * expected);
  }
}

TYPED_TEST(KernelVector, NormsPropagateNan) {
  using T = TypeParam;
  using Limits = std::numeric_limits<Real<T>>;
  EXPECT_TRUE(std::isnan(this->norm_of(upload<T>({Limits::infinity(), Limits::quiet_NaN()}))));
}

TYPED_TEST(KernelVector, DividesWithoutOverflow) {
  using T = TypeParam;
  const long double large = std::numeric_limits<Real<T>>::max() / 8;
  const Exact a = this->random.value() * large;
  const Exact b = (this->random.value() + 2.0L) * large;
  EXPECT_LE(relative_error({exact(rounded<T>(a) / rounded<T>(b))}, {a / b}), 4 * kEpsilon<T>);
}

}  // namespace
}  // namespace strake::test
