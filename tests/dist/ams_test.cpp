// Tests the preconditioner ams, on edge elements.
#include "tests/support/coupled_solving.hpp"

namespace strake::test {
namespace {

/// A solve may iterate twice, for x and for its error. Plans without the gradient take many more.
constexpr Count kMostAmsIterations = 120;

bool is_in_core(const Position& at) {
  return std::max(std::abs(at[0] - 0.5), std::abs(at[1] - 0.5)) < 0.25;
}

auto core_and_shell(Exact core, Exact shell) {
  return [=](const Position& at) { return is_in_core(at) ? core : shell; };
}

Report expect_auto_takes_ams(const CoupledSystem& system) {
  Report report = expect_solved(system, automatic());
  expect_plan(report, "ams", kMostAmsIterations);
  return report;
}

TEST(Ams, AutoTakesItWithCgInTwoAndThreeDimensionsLong) {
  EXPECT_EQ(expect_auto_takes_ams(edge_elements({.n = 36})).method, "cg");
  EXPECT_EQ(expect_auto_takes_ams(edge_elements({.n = 10, .axes = 3})).method, "cg");
}

TEST(Ams, AutoTakesItOnASmallSystem) { expect_auto_takes_ams(edge_elements({.n = 8})); }

TEST(Ams, AutoTakesItOnTheGeneratedProblemLong) {
  const Matrix<double> matrix(Input(context(), "curlcurl3d:10"));
  const Matrix<double> gradient(Input(context(), "gradient3d:10"));
  const std::vector<double> vertices =
      Vectors<double>::read(gradient, Input(context(), "vertices3d:10"), Along::columns).to_host();
  const DenseView<const double> view{vertices.data(), Memory::host, gradient.local_cols(), 3};
  Solver<double> solver({.matrix = &matrix, .gradient = &gradient, .coordinates = view},
                        automatic());
  const Report report = solve_with(solver, matrix, Column(matrix.rows(), 1)).report;
  EXPECT_EQ(to_string(report.status), "converged") << report.message;
  expect_plan(report, "ams", kMostAmsIterations);
}

TEST(Ams, AnOptionOfItsSmootherKeepsIt) {
  const Report report =
      expect_solved(edge_elements({.n = 8}), automatic().set("smoother.precond", "chebyshev"));
  EXPECT_CONTAINS(outline(report.plan), "ams(smoother:chebyshev");
}

TEST(Ams, TheReportsOptionsRepeatTheSolve) { expect_repeatable(edge_elements({.n = 14})); }

TEST(Ams, ItWorksWithoutCoordinatesAndAsksForThemLong) {
  for (const CoupledSystem& system :
       {edge_elements({.n = 24}), edge_elements({.n = 8, .axes = 3})}) {
    const Report without = expect_solved(system, automatic(), {.coordinates = false});
    expect_plan(without, "ams", kMostAmsIterations);
    EXPECT_CONTAINS(without.advice, "coordinates");
  }
}

TEST(Ams, TheEdgesOrientationsDoNotMatterLong) {
  const Count aligned =
      expect_auto_takes_ams(edge_elements({.n = 20, .flips_edges = false})).iterations;
  EXPECT_LE(expect_auto_takes_ams(edge_elements({.n = 20})).iterations, aligned * 6 / 5 + 3);
}

TEST(Ams, JumpsInTheConductivityAreSolvedLong) {
  expect_auto_takes_ams(edge_elements({.n = 24, .conductivity = core_and_shell(1e6, 1)}));
  expect_auto_takes_ams(edge_elements({.n = 8, .axes = 3, .conductivity = core_and_shell(1, 1e6)}));
}

TEST(Ams, AnInsulatorLeavesOnlyAGradientUndeterminedLong) {
  for (const auto& [axes, core] : {std::pair{2, 0.0}, {2, 100.0}, {3, 0.0}, {3, 100.0}}) {
    SCOPED_TRACE(testing::Message() << axes << " axes, conductivity " << core);
    const CoupledSystem system = edge_elements(
        {.n = axes == 2 ? 16 : 8, .axes = axes, .conductivity = core_and_shell(core, 0)});
    const Column x = random_solution(system);
    const Column b = system.a.times(x);
    const Solved solved = Posed(system).solve(b, automatic());
    expect_converged(system.a, b, solved);
    expect_plan(solved.report, "ams", kMostAmsIterations);
    EXPECT_LE(largest_error(system.curl_curl.times(solved.x), system.curl_curl.times(x)), 1e-5);
  }
}

TEST(Ams, BoundaryEdgesMayBeIdentityRowsLong) {
  EXPECT_EQ(expect_auto_takes_ams(edge_elements({.n = 16, .keeps_boundary = true})).fixed_unknowns,
            4 * 16);
  expect_auto_takes_ams(edge_elements({.n = 6, .axes = 3, .keeps_boundary = true}));
}

TEST(Ams, AnEddyCurrentIsSolvedWithEachOpLong) {
  const CoupledSystem system =
      edge_elements({.n = 16, .conductivity = core_and_shell({0, 1000}, {0, 1})});
  const Posed<std::complex<double>> posed(system);
  expect_plan(posed.expect_solved(automatic()), "ams", 2 * kMostAmsIterations);
  auto solver = posed.solver(automatic());
  for (const char* op : {"t", "c"}) posed.expect_transpose_solved(solver, op);
}

TEST(Ams, EachInnerSolverCanBeChosen) {
  const CoupledSystem system = edge_elements({.n = 8});
  for (const std::string part : {"smoother", "gradients", "nodal"}) {
    const Report report =
        expect_solved(system, with_precond("ams").set(part + ".precond", "l1-jacobi"));
    EXPECT_CONTAINS(outline(report.plan), part + ":l1-jacobi");
  }
}

TEST(Ams, TheAdviceAsksForAMissingGradientLong) {
  const CoupledSystem system = edge_elements({.n = 10, .axes = 3});
  const Column b = system.a.times(random_solution(system));
  EXPECT_CONTAINS(Posed(system, {.gradient = false}).solve(b, automatic()).report.advice,
                  "gradient");
}

TEST(Ams, ThereIsNoAdviceWithTheGradientAndTheCoordinates) {
  EXPECT_EQ(expect_solved(edge_elements({.n = 8}), automatic()).advice, "");
}

TEST(Ams, AWrongGradientNeverGivesAWrongAnswerLong) {
  CoupledSystem system = edge_elements({.n = 16, .conductivity = core_and_shell(1e-3, 1e-3)});
  Random random(1, false);
  system.gradient = renumbered(system, random_renumbering(random, system.a.size())).gradient;
  const Column x = random_solution(system);
  for (const char* precond : {"auto", "ams"}) {
    const Solved solved =
        Posed(system).solve(system.a.times(x), with_precond(precond).set("max_iterations", 1000));
    const double error = field_error(system, solved.x, x);
    EXPECT_TRUE(solved.report.status != Status::converged || error <= 1e-5) << precond << error;
  }
}

class AmsRefusal : public testing::Test {
 protected:
  CoupledSystem system = edge_elements({.n = 6});
  Options options = with_precond("ams");
};

TEST_F(AmsRefusal, ItNeedsAGradient) {
  const std::string error = Posed(system, {.gradient = false}).refusal(options);
  EXPECT_CONTAINS(error, "invalid_");
  EXPECT_CONTAINS(error, "gradient");
}

TEST_F(AmsRefusal, TheGradientNeedsARowForEachEdge) {
  system.gradient.rows.pop_back();
  EXPECT_CONTAINS(Posed(system).refusal(options), "invalid_");
}

TEST_F(AmsRefusal, TheCoordinatesNeedARowForEachVertex) {
  for (std::vector<double>& along : system.coordinates) along.pop_back();
  EXPECT_CONTAINS(Posed(system).refusal(options), "invalid_");
}

TEST_F(AmsRefusal, TheCoordinatesNeedTwoOrThreeColumns) {
  const std::vector<double> along = system.coordinates[0];
  for (const int axes : {1, 4}) {
    system.coordinates.assign(axes, along);
    EXPECT_CONTAINS(Posed(system).refusal(options), "invalid_");
  }
}

TEST_F(AmsRefusal, TheCoordinatesMustBeFinite) {
  system.coordinates[1].back() = std::numeric_limits<double>::quiet_NaN();
  EXPECT_CONTAINS(Posed(system).refusal(options), "invalid_");
}

}  // namespace
}  // namespace strake::test
