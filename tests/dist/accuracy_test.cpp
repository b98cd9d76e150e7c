// Tests that a converged solution is accurate for any scaling and any form of the boundary rows.
#include "dist/direct/mumps.hpp"
#include "tests/support/boundary_values.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

Column times_each(Column x, const Column& factors) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= factors[i];
  return x;
}

/// Returns a chain of springs with one end fixed by a penalty. Its solution is all ones.
KnownSystem held_chain(Count n, double penalty) {
  Reference a = tridiagonal(n, -1, 2, -1);
  a.at(0, 0) = penalty;
  a.at(n - 1, n - 1) = 1;
  Column b(n);
  b[0] = penalty;
  return {a, b, Column(n, 1)};
}

/// Returns diffusion on n × n cells, with or without convection, and with one Dirichlet side.
KnownSystem random_problem(Random& random, Count n, const Imposition& way) {
  Reference a = grid_laplacian({n, n, 1}, true);
  const bool has_wind = random.below(3) == 0;
  for (Count i = 1; i < a.size() && has_wind; ++i) {
    a.at(i, i) += 0.5;
    a.at(i, i - 1) -= 0.5;
  }
  Column x = random.column(a.size());
  const bool is_smooth = random.below(2) == 0;
  for (Count i = 0; i < a.size() && is_smooth; ++i)
    x[i] = 2 + std::sin(3.0 * static_cast<double>(i) / static_cast<double>(a.size()));
  std::vector<bool> fixed(a.size());
  std::fill_n(fixed.begin(), n, true);
  return impose(a.scaled(powers_of_ten(random, 1, 12)[0].real()), x, fixed, way, random);
}

TEST(Accuracy, HoldsForAnyScalingAndBoundaryRowsLong) {
  for (unsigned seed = 0; seed < 54; ++seed) {
    Random random(seed, false);
    const Imposition& way = kImpositions[seed % kImpositions.size()];
    const KnownSystem plain =
        random_problem(random, seed % 7 == 0 ? 48 : 3 + random.below(10), way);
    const auto decades = static_cast<int>(3 * random.below(4));
    const Column rows = powers_of_ten(random, plain.a.size(), decades);
    const std::array choices{Column(rows.size(), 1), rows,
                             powers_of_ten(random, plain.a.size(), decades)};
    const Column& units = choices[random.below(3)];
    const KnownSystem system = in_other_units(plain, rows, units);
    SCOPED_TRACE(fmt::format("seed {}, {}, {} decades", seed, way.name, decades));
    const auto matrix = distribute<double>(system.a, random_partition(random, system.a.size()));

    const Solved solved = solve(matrix, system.b, Options());
    expect_right(system.x, solved);
    EXPECT_LE(largest_error(times_each(solved.x, units), plain.x), 1e-5);

    const auto& method = kMethods<double>[random.below(kMethods<double>.size())];
    const std::vector<std::string_view> preconds = approximate_inverses();
    const std::string_view precond = preconds[random.below(std::ssize(preconds))];
    const Solved named =
        solve(matrix, system.b,
              options_for(method.name, method.needs == Needs::nothing ? "jacobi" : precond)
                  .set("max_iterations", 300));
    if (named.report.status == Status::converged) expect_right(system.x, named);
  }
}

/// CᵀC + σ·I on the edges of an n × n grid, where C is the curl of each cell.
Reference curl_curl(Count n, long double sigma) {
  const Count horizontal = n * (n + 1);
  Reference a(2 * horizontal, 2 * horizontal);
  for (Count cell = 0; cell < n * n; ++cell) {
    const Count left = horizontal + cell + cell / n;
    const std::map<Count, long double> curl{{cell, 1}, {cell + n, -1}, {left, -1}, {left + 1, 1}};
    for (const auto& [i, u] : curl) {
      for (const auto& [j, v] : curl) a.at(i, j) += u * v;
    }
  }
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) += sigma;
  return a;
}

TEST(Accuracy, GradientsThatMultigridMissesUnderCurlCurlAreFoundLong) {
  // x is a curl, so b excites no gradient, but the cycle adds some to the iterate.
  const Reference plain = curl_curl(24, 0);
  const Column x = plain.times(Random(1, false).column(plain.size()));
  for (const long double sigma : {0x1p-14L, 0x1p-24L, 0x1p-32L}) {
    const Reference a = curl_curl(24, sigma);
    const Solved solved = solve(distribute<double>(a), a.times(x), options_for("cg", "amg"));
    expect_right(x, solved);
  }
}

/// Curl-curl in a conductor, around a square of `vertices` a side whose edges are in air.
void expect_right_around_air(Count vertices, Count first_column, Count first_row) {
  constexpr Count kCells = 40;
  constexpr Count kHorizontal = kCells * (kCells + 1);
  const Reference plain = curl_curl(kCells, 0);
  Reference a = plain;
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) += 8;
  for (Count k = 0; k < vertices * vertices; ++k) {
    const Count column = first_column + k % vertices;
    const Count row = first_row + k / vertices;
    const Count east = row * kCells + column;
    const Count north = kHorizontal + row * (kCells + 1) + column;
    for (const Count edge : {east, east - 1, north, north - kCells - 1})
      a.at(edge, edge) = plain.rows[edge].at(edge) + 0x1p-30L;
  }
  const Column x = Random(1, false).column(a.size());
  expect_right(x, solve(distribute<double>(a), a.times(x), options_for("cg", "amg")));
}

TEST(Accuracy, GradientsInASmallPocketOfAirAreFoundLong) {
  for (const Count vertices : {2, 3, 5}) expect_right_around_air(vertices, 17, 11);
}

TEST(Accuracy, ASingleGradientInAirIsFoundWhereverItLiesLong) {
  for (Count place = 2; place < 26; ++place) expect_right_around_air(1, place, 38 - place);
}

TEST(Accuracy, EverySolverIsAccurateDespiteAPenaltyRow) {
  const KnownSystem chain = held_chain(4, 1e30);
  const auto matrix = distribute<double>(chain.a);
  for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
    const Solved solved = solve(matrix, chain.b, options);
    // LSQR keeps the weights of the rows, so it may fail, but it must not converge to a wrong x.
    if (options.get("method") != "lsqr" || solved.report.status == Status::converged)
      expect_right(chain.x, solved);
  });
  for (const char* method : {"dense", kMumpsBuilt ? "direct" : "auto"})
    expect_right(chain.x, solve(matrix, chain.b, options_for(method, "auto")));
}

template <class T>
class KernelAccuracy : public testing::Test {};
TYPED_TEST_SUITE(KernelAccuracy, PublicScalars);

TYPED_TEST(KernelAccuracy, EveryColumnOfAMultivectorIsChecked) {
  Random random(1, kComplexScalar<TypeParam>);
  const KnownSystem chain = held_chain(6, 0x1p60);
  const auto matrix = distribute<TypeParam>(chain.a);
  const Column load = random.column(6);
  auto x = Vectors<TypeParam>::zeros(matrix, 3);
  const Report report =
      Solver<TypeParam>(matrix).solve(distribute(matrix, {load, Column(6), chain.b}), x);
  const double tolerance = kUnit<TypeParam> > 1e-10 ? 0.1 : 1e-5;
  expect_right(chain.a.solve(load), {report, gather(x, 0)}, tolerance);
  expect_right(chain.x, {report, gather(x, 2)}, tolerance);
  EXPECT_EQ(report.columns, 3);
  EXPECT_EQ(report.fixed_unknowns, 1);
}

TYPED_TEST(KernelAccuracy, HoldsForBadlyScaledRows) {
  Random random(2, kComplexScalar<TypeParam>);
  Column rows(12);
  for (Exact& scale : rows) scale = std::ldexp(1.0L, static_cast<int>(random.below(81)) - 40);
  const Column x = random.column(12);
  const Reference a = random.dominant(12, true);
  for (const bool is_symmetric : {false, true}) {
    const KnownSystem system =
        in_other_units({a, {}, x}, rows, is_symmetric ? rows : Column(12, 1));
    const Solved solved = solve(distribute<TypeParam>(system.a), system.b,
                                options_for(is_symmetric ? "cg" : "gmres", "jacobi"));
    expect_right(system.x, solved, kUnit<TypeParam> > 1e-10 ? 0.1 : 1e-5);
  }
}

TEST(Accuracy, TheBackwardErrorIsTheResidualScaledByTheRowNorms) {
  Random random(3, false);
  const Reference a = rescaled(powers_of_ten(random, 36, 3), laplace2d(6), Column(36, 1));
  const Column b = random.column(36);
  const Solved solved =
      solve(distribute<double>(a), b, options_for("gmres", "jacobi").set("max_iterations", 5));
  Column inverse_sizes(36);
  for (Count i = 0; i < 36; ++i) {
    for (const auto& [j, value] : a.rows[i]) inverse_sizes[i] += std::abs(value);
    inverse_sizes[i] = 1.0L / inverse_sizes[i];
  }
  const double expected =
      relative_error(times_each(a.times(solved.x), inverse_sizes), times_each(b, inverse_sizes));
  EXPECT_NEAR(solved.report.backward_error / expected, 1, 1e-10);
  EXPECT_TRUE(std::isnan(solved.report.error_estimate));
}

/// Returns a Neumann Laplacian with a tiny shift, so a constant error barely changes the residual.
Reference weakly_held(Count n) {
  Reference a = grid_laplacian({n, n, 1}, true);
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) += 0x1p-36;
  return a;
}

/// Ties pairs of unknowns by a penalty. The residual hides any error that satisfies the ties.
Reference tied(Count n) {
  Reference a = laplace2d(n);
  for (Count i = 0; i + 5 < a.size(); i += 7) {
    for (const Count p : {i, i + 5}) {
      for (const Count q : {i, i + 5}) a.at(p, q) += 0x1p36;
    }
  }
  return a;
}

TEST(Accuracy, ALargeErrorWithASmallResidualIsDetectedLong) {
  for (const Reference& a : {weakly_held(20), tied(20)}) {
    // Small whole numbers make b exact.
    Random random(4, false);
    Column x(a.size());
    for (Exact& value : x) value = static_cast<long double>(random.below(16));
    const auto matrix = distribute<double>(a);
    for (const char* precond : {"auto", "jacobi", "amg", "ic"}) {
      SCOPED_TRACE(precond);
      expect_right(x, solve(matrix, a.times(x), options_for("auto", precond)));
    }
    // Setting atol selects the residual test alone, which accepts a wrong x here.
    const Solved plain =
        solve(matrix, a.times(x), residual_only(options_for("cg", "jacobi"), a.times(x)));
    EXPECT_EQ(to_string(plain.report.status), "converged");
    EXPECT_CONTAINS(plain.report.checks, "the residual alone");
    EXPECT_GT(largest_error(plain.x, x), 0.01);
  }
}

TEST(Accuracy, LagrangeMultipliersAreAccurateOnTheirOwnScaleLong) {
  const Reference grid = laplace2d(8);
  Reference a(80, 80);
  std::ranges::copy(grid.rows, a.rows.begin());
  for (Count k = 64, i = 0; k < 80; ++k, i += 4) a.at(k, i) = a.at(i, k) = 0x1p-10;
  Column x = Random(5, false).column(80);
  for (Count k = 64; k < 80; ++k) x[k] *= 0x1p-16;
  const Solved solved = solve(distribute<double>(a), a.times(x), options_for("gmres", "ilut"));
  expect_right(x, solved);
  EXPECT_LE(largest_error(part_of(solved.x, 64, 16), part_of(x, 64, 16)), 1e-5);

  // Multipliers that are exactly zero have no scale, so they need only be zero up to rounding.
  std::fill(x.begin() + 64, x.end(), Exact());
  expect_right(x, solve(distribute<double>(a), a.times(x), Options()));
}

TEST(Accuracy, SmallTimeStepsAdvanceFromThePreviousSolutionLong) {
  constexpr double kStep = 0x1p-20;
  const auto matrix = distribute<double>(from_dense({{1 + kStep, -kStep}, {-kStep, 1 + kStep}}));
  for (const char* method : {"auto", "gmres", "dense"}) {
    Solver<double> solver(matrix, options_for(method, "auto"));
    Column u{501, 499};
    for (int step = 0; step < 50; ++step) {
      auto x = distribute(matrix, {u});
      ASSERT_EQ(to_string(solver.solve(distribute(matrix, {u}), x).status), "converged");
      u = gather(x);
    }
    const double fall = 2 - static_cast<double>((u[0] - u[1]).real());
    EXPECT_NEAR(fall / (2 - 2 * std::pow(1 + 2 * kStep, -50)), 1, 0.01) << method;
  }
}

TEST(Accuracy, ASolutionAtTheRoundingFloorConvergesUnlessRtolIsSetLong) {
  // A stiff bar lies between identity rows, so b is tiny beside the terms that cancel.
  Reference a = tridiagonal(30, -7e11, 14e11, -7e11);
  a.rows.front() = {{0, 1}};
  a.rows.back() = {{29, 1}};
  Column b(30);
  b.back() = 0.001;
  const auto matrix = distribute<double>(a);
  const Solved solved = solve(matrix, b, Options());
  expect_right(a.solve(b), solved, 1e-14);
  EXPECT_GT(solved.report.residual, 1e-8);
  EXPECT_CONTAINS(solved.report.message, "as exact as the precision allows");
  EXPECT_EQ(solved.report.attempts.size(), 1);
  EXPECT_EQ(to_string(solve(matrix, b, solved.report.options).report.status), "converged");

  const Solved named = solve(matrix, b, Options().set("rtol", 1e-8));
  EXPECT_EQ(to_string(named.report.status), "stagnated");
  EXPECT_CONTAINS(named.report.message, "the floor for this system");
  EXPECT_EQ(named.report.attempts.size(), 1);
}

TEST(Accuracy, AFreeBodyUnderABalancedLoadConvergesLong) {
  const ElasticBody body = elastic_block({10, 4, 4}, false);
  const Reference a = rescaled(Column(body.stiffness.size(), 2e11), body.stiffness,
                               Column(body.stiffness.size(), 1));
  // The load is a pair of equal and opposite forces along an edge.
  Column b(a.size());
  b[0] = -1e6;
  b[30] = 1e6;
  const auto matrix = distribute<double>(a);
  for (const char* precond : {"amg", "jacobi", "auto"}) {
    SCOPED_TRACE(precond);
    expect_converged(a, b, solve(matrix, b, options_for("cg", precond)));
  }
  if (kMumpsBuilt) expect_converged(a, b, solve(matrix, b, options_for("direct", "auto")));
}

TEST(Accuracy, ANearlyConsistentSingularSystemConvergesLong) {
  const Reference a = grid_laplacian({16, 16, 1}, true);
  Column b(a.size(), 0x1p-38);
  b.front() += 1;
  b.back() -= 1;
  const auto matrix = distribute<double>(a);
  for (const char* precond : {"auto", "none", "ic", "amg"}) {
    SCOPED_TRACE(precond);
    const Solved solved = solve(matrix, b, options_for("cg", precond));
    expect_converged(a, b, solved);
    EXPECT_LE(solved.report.error_estimate, 1e-5);
  }
}

TEST(Accuracy, LeastSquaresAreAccurateWithWidelyVaryingRowWeightsLong) {
  for (const double weight : {1e4, 1e9, 1e20}) {
    SCOPED_TRACE(weight);
    // The heavy row enforces x + y = 2. On that line, (2.5, −0.5) minimises the other residuals.
    const Reference a = from_dense({{weight, weight}, {1, 0}, {0, 1}});
    const Column b{2 * weight, 4, 1};
    const auto matrix = distribute<double>(a);
    expect_right({2.5, -0.5}, solve(matrix, b, Options()));
    expect_right({4, -2}, solve(matrix, {2 * weight, 4, -2}, Options()));
    const Solved named = solve(matrix, b, options_for("lsqr", "auto"));
    if (named.report.status == Status::converged) expect_right({2.5, -0.5}, named);

    const Reference wide = from_dense({{weight, weight, 0}, {0, 0, 1}});
    expect_right({1, 1, 5}, solve(distribute<double>(wide), {2 * weight, 5}, Options()));
  }
}

TEST(Accuracy, AMatrixFreeSolveIsAccurateDespiteAPenaltyRowLong) {
  const KnownSystem chain = held_chain(8, 1e12);
  const auto matrix = distribute<double>(chain.a);
  const Callback<double> product{[&](const double* x, double* y) {
    const Column whole = gather(exact(std::vector(x, x + matrix.local_rows())));
    std::ranges::copy(
        rounded<double>(part_of(chain.a.times(whole), matrix.first_row(), matrix.local_rows())), y);
  }};
  auto x = Vectors<double>::zeros(matrix);
  const Report report = Solver<double>(context(), matrix.local_rows(), product)
                            .solve(distribute(matrix, {chain.b}), x);
  expect_right(chain.x, {report, gather(x)});
  EXPECT_CONTAINS(report.checks, "with no matrix, the rows' sizes are estimated");
}

TEST(Accuracy, AKeptPreconditionerThatFailsIsRebuilt) {
  const Reference after = from_dense({{-4, 1}, {3, 6}});
  for (const char* method : {"dense", kMumpsBuilt ? "direct" : "auto"}) {
    auto matrix = distribute<double>(from_dense({{4, 1}, {3, 6}}));
    Solver<double> solver(matrix, options_for(method, "auto"));
    solver.keep_preconditioner(true);
    matrix.set_values(
        Rows<double>(after, matrix.first_row(), matrix.first_row() + matrix.local_rows()).values);
    auto x = Vectors<double>::zeros(matrix);
    const Report report = solver.solve(distribute(matrix, {{1, 2}}), x);
    expect_right(after.solve({1, 2}), {report, gather(x)});
  }
}

TEST(Accuracy, AnEmptyRowIsReportedAsSingularOnlyIfInconsistent) {
  Reference a(5000, 5000);
  for (const Count i : {0, 1, 4999}) a.at(i, i) = 2;
  Column b(5000, 1);
  b[2] = 0;
  const auto matrix = distribute<double>(a);
  const Report report = solve(matrix, b, Options()).report;
  EXPECT_EQ(to_string(report.status), "singular");
  EXPECT_CONTAINS(report.message, "row 4 is empty");
  EXPECT_EQ(report.iterations, 0);
  EXPECT_EQ(report.residual, 1);
  expect_converged(a, a.row_sums(), solve(matrix, a.row_sums(), Options()));
}

}  // namespace
}  // namespace strake::test
