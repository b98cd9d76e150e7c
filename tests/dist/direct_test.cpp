// Tests the sparse direct solvers: MUMPS, and cuDSS where there is a GPU.
#include "dist/direct/cudss.hpp"
#include "dist/direct/equilibration.hpp"
#include "dist/direct/mumps.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/support/coupled.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/solving.hpp"
#include "tests/support/trees.hpp"

namespace strake::test {
namespace {

Options direct() { return options_for("direct", "auto"); }

Reference shifted(Reference a, Exact shift) {
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) += shift;
  return a;
}

/// A late interior-point step for the control of a Poisson equation: state, control and multiplier.
Reference interior_point_step(Random& random, Count n) {
  const Reference grid = laplace2d(n);
  const Count m = grid.size();
  Reference a(3 * m, 3 * m);
  for (Count i = 0; i < m; ++i) {
    a.at(i, i) = random.below(8) == 0 ? 0x1p16 : 0x1p-10;
    a.at(m + i, m + i) = random.below(3) == 0 ? 0x1p16 : 0x1p-24;
    a.at(m + i, 2 * m + i) = a.at(2 * m + i, m + i) = -0x1p-10;
    for (const auto& [j, value] : grid.rows[i]) a.at(2 * m + i, j) = a.at(j, 2 * m + i) = value;
  }
  return a;
}

class Direct : public testing::Test {
 protected:
  void SetUp() override {
    if (!kMumpsBuilt) GTEST_SKIP() << "the build has no MUMPS";
  }

  template <class T = double>
  Report expect_solved(const Reference& a, const Options& options = direct()) {
    const Column x = random.column(a.size());
    const Solved solved =
        solve(distribute<T>(a, random_partition(random, a.size())), a.times(x), options);
    expect_right(x, solved, kUnit<T> > 1e-10 ? 1e-3 : 1e-9);
    return solved.report;
  }

  Random random{1, false};
};

TEST_F(Direct, TakesAMatrixThatIsSymmetricToRoundingAsSymmetric) {
  Reference a = shifted(laplace2d(12), -1.25);
  for (Count i = 0; i + 1 < 12; ++i) a.at(i, i + 1) *= 1 + 0x1p-51L;
  EXPECT_EQ(expect_solved(a).factorisation, "ldlt");
}

TEST_F(Direct, SeesOneUnsymmetricEntryBesidePenalties) {
  Reference a = laplace2d(12);
  for (Count i = 0; i < 12; ++i) a.at(i, i) = 0x1p60;
  a.at(70, 71) *= 1 + 0x1p-20L;
  EXPECT_EQ(expect_solved(a).factorisation, "lu");
}

TEST_F(Direct, SaysWhenItRunsOnTheHost) {
  const Report report = expect_solved(laplace2d(8), direct().set("direct_solver", "mumps"));
  EXPECT_CONTAINS(report.factorised_by, "MUMPS on the CPU");
}

TEST_F(Direct, RefusesCudssWhereThereIsNone) {
  if (!why_no_cudss(runtime())) GTEST_SKIP() << "there is cuDSS";
  const auto matrix = distribute<double>(laplace2d(4));
  const Options options = direct().set("direct_solver", "cudss");
  const std::string error = shared_error_of([&] { return Solver<double>(matrix, options); });
  EXPECT_CONTAINS(error, "unavailable: ");
  EXPECT_CONTAINS(error, "cuDSS");
}

TEST_F(Direct, SolvesALateInteriorPointStep) { expect_solved(interior_point_step(random, 16)); }

TEST_F(Direct, SolvesAMatrixWhoseDiagonalIsAllZero) {
  Reference a = random.dominant(300, false);
  std::rotate(a.rows.begin(), a.rows.begin() + 150, a.rows.end());
  for (Count i = 0; i < a.size(); ++i) a.rows[i].erase(i);
  expect_solved(a);
}

/// Regularising the zero would hide the Schur complement, which is 2⁻⁴⁴ in one direction.
TEST_F(Direct, ResolvesNearlyDependentConstraints) {
  expect_solved(
      from_dense({{1, 0, 1, 1}, {0, 1, 1, 1 + 0x1p-21}, {1, 1, 0, 0}, {1, 1 + 0x1p-21, 0, 0}}));
}

class Cudss : public Direct {
 protected:
  void SetUp() override {
    if (const auto reason = why_no_cudss(runtime())) GTEST_SKIP() << *reason;
  }
  static Options alone() { return direct().set("direct_solver", "cudss"); }

  template <class T>
  void expect_each_factorisation(const Options& options) {
    const Reference grid = laplace2d(12);
    Random values(2, kComplexScalar<T>);
    EXPECT_EQ(expect_solved<T>(values.dominant(200, true), options).factorisation, "cholesky");
    EXPECT_EQ(expect_solved<T>(grid.scaled(-1), options).factorisation, "cholesky");
    const Exact shift{-1.25, kComplexScalar<T> ? 0.25 : 0};
    EXPECT_EQ(expect_solved<T>(shifted(grid, shift), options).factorisation, "ldlt");
    const Report report = expect_solved<T>(values.dominant(200, false), options);
    EXPECT_EQ(report.factorisation, "lu");
    EXPECT_CONTAINS(report.factorised_by, "cuDSS on the GPU");
  }
};

TEST_F(Cudss, HasEachFactorisationInEachType) {
  expect_each_factorisation<float>(alone());
  expect_each_factorisation<double>(alone());
  expect_each_factorisation<std::complex<float>>(alone());
  expect_each_factorisation<std::complex<double>>(alone());
}

TEST_F(Cudss, WorksOnAllRanks) {
  if (runtime().options().get("transport") != "nccl" || comm().size() == 1)
    GTEST_SKIP() << "it needs several ranks and NCCL";
  const Options options = alone().set("direct_ranks", "all");
  expect_each_factorisation<double>(options);
  EXPECT_CONTAINS(expect_solved(interior_point_step(random, 40), options).factorised_by, "GPUs of");
}

TEST_F(Cudss, NeedsNoHelpWithASaddlePointInAnyUnits) {
  for (const double viscosity : {0x1p-40, 1.0, 0x1p40}) {
    const CoupledSystem flow = staggered_flow(
        {.nx = 16, .ny = 16, .viscosity = viscosity, .outlet = StaggeredFlow::kOutflow});
    Column x = random.column(flow.a.size());
    for (const Count row : rows_in_field(flow, 1)) x[row] *= viscosity;
    const Solved solved = solve(distribute<double>(flow.a), flow.a.times(x), alone());
    expect_right(x, solved);
    EXPECT_EQ(solved.report.factorisation, "ldlt");
  }
}

TEST_F(Cudss, NeedsNoHelpWithAFreePressure) {
  const Reference a = staggered_flow({.nx = 16, .ny = 16, .wind = 40}).a;
  const Column b = a.times(random.column(a.size()));
  expect_converged(a, b, solve(distribute<double>(a), b, alone()));
}

/// Its null vector is the constant, but that of its transpose is not.
TEST_F(Cudss, SolvesWithTheTransposeOfASingularMatrix) {
  Reference a = laplace2d(20);
  for (Count i = 0; i < a.size(); ++i) {
    a.at(i, i) = 0;
    Exact sum = 0;
    for (auto& [j, value] : a.rows[i])
      sum += value *= static_cast<long double>(1 + random.below(4));
    a.at(i, i) = -sum;
  }
  const Reference flipped = transposed(a, false);
  const Column b = flipped.times(random.column(a.size()));
  const Solved solved = solve(distribute<double>(a), b, alone().set("op", "t"));
  expect_converged(flipped, b, solved);
  EXPECT_LE(solved.report.iterations, 4);
}

TEST_F(Cudss, KeepsFactorsOnTheHostIfTheyOutgrowTheGpu) {
  if (comm().size() > 1) GTEST_SKIP() << "the budget is for one rank";
  const Reference a = grid_laplacian({48, 48, 48});
  const Column x = random.column(a.size());
  const auto matrix = distribute<double>(a);
  // The budget grows until it is enough, which is before the whole factors fit.
  Solved solved;
  std::string refusal;
  for (std::size_t bytes = 250'000'000; solved.x.empty() && bytes < 1'000'000'000;
       bytes += bytes / 12) {
    device().set_budget(device().counters().live_bytes + bytes);
    const std::string error = error_of([&] { return solved = solve(matrix, a.times(x), alone()); });
    device().set_budget(std::numeric_limits<std::size_t>::max());
    if (solved.x.empty()) refusal = error;
  }
  EXPECT_CONTAINS(refusal, "out of memory: the direct method's factors would need");
  ASSERT_FALSE(solved.x.empty());
  expect_right(x, solved);
  EXPECT_CONTAINS(solved.report.factorised_by, "factors in host memory");
}

TEST_F(Cudss, CountsItsFactorsInThePeakOfMemory) {
  const Reference a = grid_laplacian({24, 24, 24});
  const std::size_t before = device().counters().live_bytes;
  device().reset_peak();
  const Report report = expect_solved(a, alone());
  EXPECT_GT(report.peak_device_bytes, 8 * report.fill * static_cast<double>(a.entries()));
  EXPECT_EQ(device().counters().live_bytes, before);
}

/// Such graphs leave empty nodes in the separator tree.
TEST_F(Cudss, TakesGraphsThatAreDisconnectedOrHaveDenseRows) {
  Reference pieces = tridiagonal(30'000, -1, 4, -2);
  for (Count i = 0; i < pieces.size(); i += 1 + random.below(9)) {
    pieces.rows[i].erase(i - 1);
    if (i > 0) pieces.rows[i - 1].erase(i);
  }
  for (const Reference& a : {from_dense({{3}}), from_dense({{0, 1}, {1, 0}}), pieces,
                             tridiagonal(30'000, 0, 2, 0), shifted(arrow(random, 3000), 1e4)})
    expect_solved(a, alone());
}

/// Tests a diagonal matrix's factors, which give `share` of the right answer in row 7.
FactorQuality quality_with(double entry, double share) {
  Reference a = tridiagonal(50, 0, 1, 0);
  a.at(7, 7) = entry;
  const auto matrix = distribute<double>(a);
  Problem<double> problem(Access::state(matrix).matrix);
  std::vector<double> inverse(problem.space.size(), 1);
  const Count row = 7 - problem.matrix.first_row();
  if (row >= 0 && row < std::ssize(inverse)) inverse[row] = share;
  const auto factors = Buffer<double>::from_host(device(), inverse);
  return test_factors<double>(problem, Equilibration<double>(problem, true), nullptr,
                              [&](const double* x, double* y) {
                                problem.space.each(MultiplyElements<double>{factors.data(), x, y});
                              });
}

TEST(FactorTest, AcceptsFactorsWhoseRefinementIsFast) {
  EXPECT_EQ(quality_with(4, 0.9), FactorQuality::accurate);
}
TEST(FactorTest, RejectsFactorsThatMissOneMode) {
  for (const double share : {1e-6, 0.5, 3.0})
    EXPECT_EQ(quality_with(4, share), FactorQuality::inaccurate);
}
TEST(FactorTest, TellsANullVectorFromAMissedMode) {
  EXPECT_EQ(quality_with(0, 1), FactorQuality::singular);
}

}  // namespace
}  // namespace strake::test
