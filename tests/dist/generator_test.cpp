#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

struct Known {
  const char* name;
  Count rows;
  Count entries;
  double norm;
  bool symmetric;
};

constexpr std::array<Known, 8> kKnown{{
    {"laplace2d:32", 1024, 4992, 142.6604360010, true},
    {"poisson7:16", 4096, 27136, 412.9116128180, true},
    {"poisson27:16", 4096, 97336, 1691.784856298, true},
    {"aniso3d:16", 4096, 27136, 284.5374493173, true},
    {"hetero3d:20", 8000, 53600, 8921.761815871, true},
    {"convdiff3d:16", 4096, 27136, 679.4760767755, false},
    {"cloud3d:16", 4096, 62480, 773.4690289036, true},
    {"elasticity3d:8", 1944, 123750, 77.06498267674, true},
}};

template <class T>
class KernelGenerators : public testing::Test {};
TYPED_TEST_SUITE(KernelGenerators, PublicScalars);

TYPED_TEST(KernelGenerators, MatchTheKnownSizesAndNorms) {
  for (const Known& known : kKnown) {
    const Options options = Options().set("partition", kComplexScalar<TypeParam> ? "nnz" : "rows");
    const MatrixInfo info = Matrix<TypeParam>(Input(context(), known.name), options).info();
    SCOPED_TRACE(known.name);
    EXPECT_EQ(std::tuple(info.rows, info.nnz, info.symmetric, info.zero_diagonals),
              std::tuple(known.rows, known.entries, known.symmetric, 0));
    EXPECT_NEAR(info.frobenius_norm / known.norm, 1, std::max(1e-12, kUnit<TypeParam>));
  }
}

Column row_sums_of(const std::string& name) {
  return gather(Vectors<double>::row_sums(Matrix<double>(Input(context(), name))));
}

TEST(Generators, GiveTheExpectedRowSums) {
  EXPECT_EQ(row_sums_of("LAPLACE2D:7"), laplace2d(7).row_sums());
  EXPECT_EQ(row_sums_of("poisson27:1"), Column({26}));
  // A translation strains nothing, so only nodes next to the clamped face feel a force.
  const Column forces = row_sums_of("elasticity3d:3");
  for (std::size_t row = 0; row < forces.size(); ++row) {
    EXPECT_EQ(std::abs(forces[row]) > 1e-13, row / 3 % 3 == 0) << row;
  }
}

TEST(Generators, RefuseInvalidNamesAndSizes) {
  const auto refusal = [](const std::string& name) {
    return shared_error_of([&] { row_sums_of(name); });
  };
  for (const char* name :
       {"poisson7", "poisson7:", "poisson7:0", "poisson7:-3", "poisson7:2.5", "poisson7:1e18"}) {
    EXPECT_CONTAINS(refusal(name), "needs a size");
  }
  EXPECT_CONTAINS(refusal("poison7:8"), "did you mean 'poisson7'?");
  EXPECT_CONTAINS(refusal("poisson7:100000"), "use more ranks");
  EXPECT_CONTAINS(refusal("poisson27:1000"), "use more ranks");
}

}  // namespace
}  // namespace strake::test
