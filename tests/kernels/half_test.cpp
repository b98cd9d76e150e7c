// Half precision, and packed matrices in it.
#include "core/formats/storage.hpp"
#include "kernels/amg/cycle.hpp"
#include "kernels/drivers.hpp"
#include "tests/support/csr.hpp"
#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

TEST(HostHalf, KeepsElevenBits) {
  Random random(1, false);
  for (int trial = 0; trial < 10'000; ++trial) {
    const int exponent = 1 - static_cast<int>(random.below(30));
    const double fraction = 1 + static_cast<double>(random.below(1 << 22)) * 0x1p-23;
    const double sign = trial % 2 == 0 ? 1 : -1;
    EXPECT_EQ(Half::of(static_cast<float>(sign * std::ldexp(fraction, exponent))).value(),
              sign * std::ldexp(std::round(1024 * fraction) / 1024, exponent));
  }
}

TEST(HostHalf, FlushesWhatIsTinyAndCapsWhatIsLarge) {
  for (const float tiny : {0.0F, -0.0F, 0x1p-29F, -1e-30F}) EXPECT_EQ(Half::of(tiny).bits, 0);
  EXPECT_EQ(Half::of(-100).value(), -65504 / Half::kScale);
}

/// A matrix as multigrid stores it: scaled on both sides by the inverse roots of its rows' l1
/// norms.
class ScaledInHalf {
 public:
  explicit ScaledInHalf(const Reference& given) : a_(given), roots_(given.size()) {
    std::vector<double> scales;
    Column exact_scales;
    for (Count i = 0; i < a_.size(); ++i) {
      long double norm = 0;
      for (const auto& [j, value] : a_.rows[i]) norm += std::abs(value);
      roots_[i] = static_cast<float>(std::sqrt(norm));
      exact_scales.emplace_back(scales.emplace_back(1 / roots_[i].real()));
    }
    a_ = rescaled(exact_scales, a_, exact_scales);
    const auto csr = to_csr<double>(given);
    packed_ = std::make_unique<HalfSlices>(
        device(), csr.view(),
        pattern_if_packed(device(), csr.view(), StorageChoice::packed, nullptr));
    is_safe = packed_->set_values(device(), csr.view(),
                                  Buffer<double>::from_host(device(), scales).data());
  }

  /// The largest error of a row's product with roots·x, over its root.
  [[nodiscard]] long double error_on(Column x) const {
    for (Count i = 0; i < a_.size(); ++i) x[i] *= roots_[i];
    const Buffer<float> given = upload<float>(x);
    Buffer<float> y(device(), a_.size());
    for_each_row(device(), packed_->view(),
                 Combine<float>{given.data(), 1, nullptr, 0, nullptr, y.data()});
    const Column found = download(y);
    const Column expected = a_.times(x);
    long double error = 0;
    for (Count i = 0; i < a_.size(); ++i)
      error = std::max(error, std::abs((found[i] - expected[i]) / roots_[i]));
    return error;
  }

  bool is_safe;

 private:
  Reference a_;
  Column roots_;
  std::unique_ptr<HalfSlices> packed_;
};

TEST(KernelStorage, InHalfIsAsExactAsSingleOnTheNearNullVectorLong) {
  Random random(2, false);
  // Their slices are diagonal, narrow and wide.
  for (const Reference& a : {laplace2d(31), diffusion_on_triangles(random, 31, 1, 6),
                             shuffled(random, grid_laplacian({42, 42, 42}))}) {
    const ScaledInHalf stored(a);
    EXPECT_TRUE(stored.is_safe);
    EXPECT_LE(stored.error_on(Column(a.size(), 1)), 0x1p-21);
    Column signs(a.size());
    for (Exact& sign : signs) sign = random.below(2) == 0 ? 1 : -1;
    EXPECT_LE(stored.error_on(signs), 0x1p-10);
  }
}

TEST(KernelStorage, InHalfIsRefusedWhereAStrongConnectionUnderflows) {
  EXPECT_FALSE(ScaledInHalf(from_dense({{1, -1}, {-1, 0x1p60}})).is_safe);
  EXPECT_TRUE(ScaledInHalf(from_dense({{1, -1}, {-1, 0x1p50}})).is_safe);
}

}  // namespace
}  // namespace strake::test
