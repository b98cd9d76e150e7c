// Tests MUMPS with the orderings that it is given.
#include "dist/direct/mumps.hpp"

#include "tests/support/coupled.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

class Mumps : public testing::Test {
 protected:
  void SetUp() override {
    if (!kMumpsBuilt) GTEST_SKIP() << "there is no MUMPS";
  }

  /// Expects a solution, and returns the number of entries in the factors.
  double factor_entries(const Reference& a) {
    const Column b = a.times(random.column(a.size()));
    const Solved solved = solve(distribute<double>(a, random_partition(random, a.size())), b,
                                options_for("direct", "auto"));
    expect_converged(a, b, solved);
    return solved.report.fill * static_cast<double>(a.entries());
  }

  Random random{1, false};
};

TEST_F(Mumps, SolvesAFullTriangle) {
  constexpr Count kOrder = 300;
  Reference a(kOrder, kOrder);
  for (Count i = 0; i < kOrder; ++i) {
    for (Count j = 0; j <= i; ++j) a.at(i, j) = j == i ? Exact(kOrder) : random.value();
  }
  factor_entries(a);
}

TEST_F(Mumps, TheFactorOfAShuffledArrowHasNoFill) {
  constexpr Count kOrder = 1000;
  Reference a(kOrder, kOrder);
  for (Count i = 0; i < kOrder; ++i) {
    a.at(i, 0) = a.at(0, i) = 1;
    a.at(i, i) = kOrder;
  }
  // MUMPS may merge a few small fronts.
  EXPECT_LT(factor_entries(shuffled(random, a)), 3 * kOrder);
}

TEST_F(Mumps, AZeroDiagonalBlockAddsLittleFill) {
  const Reference a = mixed_darcy(24, 2).a;
  Reference definite = a;
  for (Count i = 0; i < a.size(); ++i) {
    for (auto& [j, value] : definite.rows[i]) value = 1;
    definite.at(i, i) = 100;
  }
  EXPECT_LT(factor_entries(a), 1.5 * factor_entries(definite));
}

}  // namespace
}  // namespace strake::test
