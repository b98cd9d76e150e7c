// Multigrid on the problems that it is for.
#include "tests/support/multigrid.hpp"

namespace strake::test {
namespace {

using Z = std::complex<double>;

template <class T = double>
void expect_a_third_of_jacobis_iterations(const Reference& a, const char* name) {
  SCOPED_TRACE(name);
  const auto matrix = distribute<T>(a);
  const Solved solved = solve(matrix, a.row_sums(), amg());
  expect_converged(a, a.row_sums(), solved);
  const Options jacobi =
      options_for("auto", "jacobi")
          .set("max_iterations", 3.0 * static_cast<double>(solved.report.iterations));
  EXPECT_EQ(to_string(solve(matrix, a.row_sums(), jacobi).report.status), "iteration_limit")
      << solved.report.iterations;
}

TEST(Multigrid, BeatsJacobiThreefoldOnAnyMeshLong) {
  Random random(1, false);
  const auto even = [](double t) { return t; };
  const auto graded = [](double t) { return t * t * t; };
  expect_a_third_of_jacobis_iterations(diffusion_on_triangles(random, 100, 1, 0), "triangles");
  expect_a_third_of_jacobis_iterations(diffusion_on_triangles(random, 100, 30, 0), "slivers");
  expect_a_third_of_jacobis_iterations(diffusion_on_triangles(random, 100, 1, 5), "contrast");
  expect_a_third_of_jacobis_iterations(
      diffusion_on_rectangles(100, even, [](double t) { return t / 100; }), "flat rectangles");
  expect_a_third_of_jacobis_iterations(diffusion_on_rectangles(100, graded, graded), "graded");
  expect_a_third_of_jacobis_iterations(grid_laplacian({10'000, 1, 1}), "a line");
  expect_a_third_of_jacobis_iterations(shuffled(random, grid_laplacian({22, 22, 22})), "a cube");
  Reference dense = grid_laplacian({22, 22, 22});
  for (Count i = 0; i < dense.size(); ++i) {
    for (Count k = 0; k < 27; ++k) {
      const std::array at{i % 22 + k % 3 - 1, i / 22 % 22 + k / 3 % 3 - 1, i / 484 + k / 9 - 1};
      if (std::ranges::min(at) >= 0 && std::ranges::max(at) < 22)
        dense.at(i, at[0] + 22 * at[1] + 484 * at[2]) = k == 13 ? 26 : -1;
    }
  }
  expect_a_third_of_jacobis_iterations(dense, "27 points");
}

TEST(Multigrid, BeatsJacobiThreefoldUnderAnyScalingLong) {
  Random random(2, false);
  const Reference a = diffusion_on_triangles(random, 100, 1, 0);
  const Column ones(a.size(), 1);
  const Column wild = random_scales(random, a.size(), 6);
  const Column mild = random_scales(random, a.size(), 0.5);
  Column unit(a.size());
  Column signs(a.size());
  Column phases(a.size());
  for (Count i = 0; i < a.size(); ++i) {
    unit[i] = 1.0L / std::sqrt(a.rows[i].at(i));
    signs[i] = random.below(2) == 0 ? 1 : -1;
    phases[i] = std::polar(1.0L, static_cast<long double>(random.below(1000)));
  }
  expect_a_third_of_jacobis_iterations(rescaled(wild, a, wild), "both sides");
  expect_a_third_of_jacobis_iterations(rescaled(mild, a, mild), "mildly");
  expect_a_third_of_jacobis_iterations(rescaled(unit, a, unit), "unit diagonal");
  expect_a_third_of_jacobis_iterations(rescaled(wild, a, ones), "rows");
  expect_a_third_of_jacobis_iterations(rescaled(signs, a, signs), "signs");
  expect_a_third_of_jacobis_iterations<Z>(rescaled(phases, a, phases), "phases");
}

TEST(Multigrid, IterationsHardlyGrowWithTheSizeLong) {
  const auto iterations = [](const std::string& problem) {
    const Matrix<double> matrix(Input(context(), problem));
    auto x = Vectors<double>::zeros(matrix);
    const Report report = Solver<double>(matrix).solve(Vectors<double>::ones(matrix), x);
    EXPECT_EQ(to_string(report.status), "converged") << problem;
    EXPECT_EQ(report.precond, "amg") << problem;
    return static_cast<double>(report.iterations);
  };
  for (const std::string name :
       {"poisson7", "poisson27", "aniso3d", "hetero3d", "convdiff3d", "cloud3d"})
    EXPECT_LE(iterations(name + ":44"), 1.3 * iterations(name + ":22") + 3) << name;
  EXPECT_LE(iterations("laplace2d:283"), 1.3 * iterations("laplace2d:100") + 3);
}

template <class T>
class KernelMultigrid : public testing::Test {};
TYPED_TEST_SUITE(KernelMultigrid, PublicScalars);

/// One step of GMRES gives a multiple of M⁻¹·b, so ranks and precisions can be compared.
TYPED_TEST(KernelMultigrid, HasTheSameCycleOnAnyPartition) {
  using T = TypeParam;
  Random random(3, kComplexScalar<T>);
  const Context alone(MPI_COMM_SELF, context_options().set("transport", "mpi"));
  for (const bool is_hermitian : {true, false}) {
    Reference a = shuffled(random, laplace2d(60));
    for (Count i = 0; i < a.size(); ++i) {
      for (auto& [j, value] : a.rows[i]) {
        if (j != i && is_hermitian && kComplexScalar<T>) value += Exact(0, j < i ? 1 : -1) / 64.0L;
        if (j < i && !is_hermitian) value *= 0.875L;
      }
    }
    const Column b = random.column(a.size());
    const Options options = options_for("gmres", "amg").set("max_iterations", 1).set("batch", 1);
    const Solved whole = solve(distribute<T>(a, alone), b, options);
    const Solved cut = solve(distribute<T>(a, random_partition(random, a.size())), b, options);
    EXPECT_EQ(level_rows(cut.report), level_rows(whole.report));
    EXPECT_GE(level_rows(cut.report).size(), 3);
    EXPECT_LE(relative_error(cut.x, whole.x), 1e-4);
    EXPECT_LT(a.residual(b, cut.x), 0.6);
  }
}

/// The default solve of a Laplacian on 80 × 80 cells.
class MultigridOnAGrid : public testing::Test {
 protected:
  Reference a_ = laplace2d(80);
  Report report_ = converged_report(a_, Options());
  const Report::Multigrid& multigrid_ = report_.multigrid;
};

TEST_F(MultigridOnAGrid, IsChosenWithCg) {
  EXPECT_EQ(report_.precond, "amg");
  EXPECT_EQ(report_.method, "cg");
}

TEST_F(MultigridOnAGrid, TakesAtMostTwentyIterations) { EXPECT_LE(report_.iterations, 20); }

TEST_F(MultigridOnAGrid, ReportsTheMatrixAsItsFinestLevel) {
  ASSERT_FALSE(multigrid_.levels.empty());
  const auto& finest = multigrid_.levels.front();
  EXPECT_EQ(finest.rows, a_.size());
  EXPECT_EQ(finest.nnz, a_.entries());
  EXPECT_EQ(finest.ranks, comm().size());
}

TEST_F(MultigridOnAGrid, EndsWithASmallDenseLevelOnOneRank) {
  ASSERT_GE(multigrid_.levels.size(), 3);
  EXPECT_EQ(multigrid_.levels.back().ranks, 1);
  EXPECT_LE(multigrid_.levels.back().rows, 256);
  EXPECT_EQ(multigrid_.coarsest, "dense");
}

TEST_F(MultigridOnAGrid, ReportsTheOperatorComplexityOfItsLevels) {
  double entries = 0;
  for (const auto& level : multigrid_.levels) entries += static_cast<double>(level.nnz);
  EXPECT_DOUBLE_EQ(multigrid_.operator_complexity, entries / static_cast<double>(a_.entries()));
}

TEST_F(MultigridOnAGrid, CyclesInSinglePrecision) { EXPECT_EQ(multigrid_.precision, "single"); }

TEST(Multigrid, IsNotChosenWhereJacobiDoesWell) {
  EXPECT_EQ(converged_report(tridiagonal(5000, -1, 64, -1), Options()).precond, "jacobi");
}

TEST(Multigrid, WorksAtAnyMagnitudeLong) {
  const Reference a = laplace2d(50);
  const Count usual = converged_report(a).iterations;
  for (const long double factor : {0x1p-400L, 0x1p400L}) {
    const Report report = converged_report(a.scaled(factor));
    EXPECT_EQ(report.iterations, usual);
    EXPECT_EQ(report.multigrid.precision, "single");
  }
}

TEST(Multigrid, TakesAsManyIterationsInDoublePrecisionLong) {
  const Reference a = laplace2d(50);
  const Count usual = converged_report(a).iterations;
  const Report wide = converged_report(a, amg().set("amg_precision", "double"));
  EXPECT_EQ(wide.multigrid.precision, "double");
  EXPECT_NEAR(wide.iterations, usual, 1);
}

TEST(Multigrid, GoesToDoublePrecisionWhereSingleWouldHurtLong) {
  constexpr Count kCells = 4000;
  Reference a(kCells, kCells);
  for (Count face = 0; face <= kCells; ++face) {
    const long double coefficient = face / 10 % 2 == 0 ? 1 : 1e7;
    if (face < kCells) a.at(face, face) += coefficient;
    if (face > 0) a.at(face - 1, face - 1) += coefficient;
    if (face > 0 && face < kCells) a.at(face, face - 1) = a.at(face - 1, face) = -coefficient;
  }
  const Column b = a.times(Random(4, false).column(kCells));
  const Solved solved = solve(distribute<double>(a), b, amg());
  expect_converged(a, b, solved);
  EXPECT_EQ(solved.report.multigrid.precision, "double");
  EXPECT_LE(solved.report.iterations, 40);
}

Solved solve_elastic(const ElasticBody& body, const Partition& rows, const Options& options) {
  const auto matrix = distribute<double>(body.stiffness, rows);
  auto x = Vectors<double>::zeros(matrix);
  const Report report = Solver<double>(matrix, options, distribute(matrix, body.rigid_modes))
                            .solve(distribute(matrix, {body.stiffness.row_sums()}), x);
  return {report, gather(x)};
}

TEST(Multigrid, UsesRigidBodyModes) {
  const ElasticBody body = cantilever({20, 4, 4});
  Random random(5, false);
  const Solved solved = solve_elastic(body, random_partition(random, body.stiffness.size()), {});
  expect_converged(body.stiffness, body.stiffness.row_sums(), solved);
  EXPECT_EQ(solved.report.options.get("block_size"), "3");
  EXPECT_EQ(solved.report.multigrid.levels.back().rows % 6, 0);
  EXPECT_LE(solved.report.iterations, 35);
}

/// A cantilever whose blocks have lost their stored zeros.
ElasticBody without_stored_zeros() {
  ElasticBody body = cantilever({40, 5, 5});
  for (auto& row : body.stiffness.rows)
    std::erase_if(row, [](const auto& entry) { return std::abs(entry.second) < 1e-9; });
  return body;
}

TEST(Multigrid, FindsTheSizeOfBlocksThatAreNotFullLong) {
  EXPECT_EQ(converged_report(without_stored_zeros().stiffness).options.get("block_size"), "3");
}

TEST(Multigrid, RigidBodyModesHalveTheIterationsAtAnyBlockSizeLong) {
  const ElasticBody body = without_stored_zeros();
  const Reference& a = body.stiffness;
  const Partition rows = Partition::even(a.size(), comm().size());
  ElasticBody unturned = body;
  unturned.rigid_modes.resize(3);
  const Report translations = solve_elastic(unturned, rows, amg()).report;
  for (const int block_size : {1, 3}) {
    const Solved solved = solve_elastic(body, rows, amg().set("block_size", block_size));
    expect_converged(a, a.row_sums(), solved);
    EXPECT_LT(2 * solved.report.iterations, translations.iterations) << block_size;
  }
}

TEST(Multigrid, RefusesNearNullVectorsThatCannotFit) {
  const auto matrix = distribute<double>(laplace2d(4));
  const auto refusal = [&](const Vectors<double>& modes) {
    return shared_error_of([&] { return Solver<double>(matrix, amg(), modes); });
  };
  EXPECT_CONTAINS(refusal(distribute(matrix, {Column(16, 1), Column(16)})), "vector 2 is zero");
  EXPECT_CONTAINS(refusal(Vectors<double>::zeros(matrix, 17)), "1 to 16 near-null vectors");
  EXPECT_CONTAINS(refusal(Vectors<double>::ones(distribute<double>(laplace2d(3)))), "distributed");
}

TEST(Multigrid, RefusesABlockSizeThatDoesNotDivideTheRows) {
  const auto matrix = distribute<double>(laplace2d(4));
  EXPECT_CONTAINS(
      shared_error_of([&] { return Solver<double>(matrix, amg().set("block_size", 3)); }),
      "does not divide the 16 rows");
}

TEST(Multigrid, KeepsItsCoarseningUnderNewValues) {
  Random first(6, false);
  Random same(6, false);
  const Reference before = diffusion_on_triangles(first, 40, 1, 0);
  const Reference after = diffusion_on_triangles(same, 40, 1.2, 0.5).scaled(1024);
  const Report fresh =
      solve(distribute<double>(before), before.row_sums(), amg().set("max_iterations", 0)).report;
  const Solved solved =
      Refreshed(before, amg()).solve_with(distribute<double>(after), after.row_sums());
  expect_converged(after, after.row_sums(), solved);
  EXPECT_EQ(level_rows(solved.report), level_rows(fresh));
  EXPECT_EQ(solved.report.multigrid.seconds.aggregation, 0);
  EXPECT_LE(solved.report.iterations, 22);
}

}  // namespace
}  // namespace strake::test
