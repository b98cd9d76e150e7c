// Tests the preconditioners eliminate and border, which remove constraints from a system.
#include "tests/support/coupled_solving.hpp"
#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

/// What remains is a Laplacian, on which multigrid may iterate twice, for x and for its error.
constexpr Count kMostConstrainedIterations = 80;
/// An exact inner solver needs a step for x, one for its error, and perhaps one to refine it.
constexpr Count kExactIterations = 4;

CoupledSystem circuit(Count n, const std::vector<VoltageSource>& sources) {
  Random random(1, false);
  return resistor_grid(random, n, sources);
}

Options exactly_reduced(std::string_view precond) {
  return with_precond(precond).set("reduced.precond", "dense");
}

void expect_eliminated_exactly(Count n, const std::vector<VoltageSource>& sources) {
  expect_plan(expect_solved(circuit(n, sources), exactly_reduced("eliminate")), "eliminate",
              kExactIterations);
}

TEST(Eliminate, AutoTakesItOnGroundedSourcesLong) {
  std::vector<VoltageSource> pads;
  for (Count node = 0; node < 2500; node += 97) pads.push_back({node});
  expect_plan(expect_solved(circuit(50, pads), automatic()), "eliminate",
              kMostConstrainedIterations);
}

TEST(Eliminate, AutoTakesItOnSourcesOfEveryKindInAnyNumberingLong) {
  Random random(2, false);
  const CoupledSystem system = circuit(48, mixed_sources(48));
  for (const CoupledSystem& numbered :
       {system, renumbered(system, random_renumbering(random, system.a.size()))})
    expect_plan(expect_solved(numbered, automatic()), "eliminate", kMostConstrainedIterations);
}

TEST(Eliminate, TheReportsOptionsRepeatTheSolveLong) {
  expect_repeatable(circuit(48, mixed_sources(48)));
}

TEST(Eliminate, GroundedSourcesAreEliminatedExactly) {
  expect_eliminated_exactly(10, {{0}, {45}, {99}});
}

TEST(Eliminate, FloatingSourcesAreEliminatedExactly) {
  expect_eliminated_exactly(10, {{0}, {11, 12}, {5, 95}, {70, 30}});
}

TEST(Eliminate, AChainAcrossAllRanksIsEliminatedExactly) {
  for (const Count grounded : {0, 5, 45}) {
    SCOPED_TRACE(grounded);
    std::vector<VoltageSource> sources{{grounded}};
    for (Count node = 5; node < 95; node += 10) sources.push_back({node, node + 10});
    expect_eliminated_exactly(10, sources);
  }
}

TEST(Eliminate, SourcesThatShareANodeAreEliminatedExactly) {
  expect_eliminated_exactly(10, {{0}, {55, 3}, {55, 28}, {71, 55}, {98, 55}});
}

TEST(Eliminate, SourcesMaySetEveryNode) { expect_eliminated_exactly(2, {{0}, {1}, {2, 1}, {3}}); }

TEST(Eliminate, ALoopOfSourcesThatDisagreeDoesNotConverge) {
  const CoupledSystem system = circuit(6, {{0}, {7, 8}, {8, 20}, {20, 7}});
  const Solved solved = Posed(system).solve(Column(system.a.size(), 1),
                                            with_precond("eliminate").set("max_iterations", 100));
  EXPECT_NE(to_string(solved.report.status), "converged");
  EXPECT_TRUE(std::isfinite(norm(solved.x)));
}

CoupledSystem bordered_poisson(Count n) {
  const CoupledSystem neumann(grid_laplacian({n, n, 1}, true));
  return with_mean_value(neumann, rows_in_field(neumann, 0));
}

TEST(Border, AutoTakesItOnAMeanValueAroundNeumannPoissonLong) {
  expect_plan(expect_solved(bordered_poisson(50), automatic()), "border",
              kMostConstrainedIterations);
}

TEST(Border, AutoTakesItOnAMeanPressureAroundAnEnclosedFlowLong) {
  const CoupledSystem flow = staggered_flow({.nx = 32, .ny = 28});
  const Report report = expect_solved(with_mean_value(flow, rows_in_field(flow, 1)), automatic());
  expect_plan(report, "border", 200);
  EXPECT_CONTAINS(outline(report.plan), "fieldsplit");
}

TEST(Border, TheDenseRowMayComeFirstLong) {
  const CoupledSystem system = bordered_poisson(50);
  Renumbering places(system.a.size());
  for (Count i = 0; i < system.a.size(); ++i) places[i] = (i + 1) % system.a.size();
  expect_plan(expect_solved(renumbered(system, places), automatic()), "border",
              kMostConstrainedIterations);
}

TEST(Border, SeveralDenseRowsAreTakenLong) {
  CoupledSystem system(laplace2d(50));
  for (const Count first : {0, 600, 1200}) {
    std::vector<Count> rows(1300);
    std::iota(rows.begin(), rows.end(), first);
    system = with_mean_value(system, rows);
  }
  expect_plan(expect_solved(system, automatic()), "border", kMostConstrainedIterations);
}

TEST(Border, TheReportsOptionsRepeatTheSolveLong) { expect_repeatable(bordered_poisson(50)); }

TEST(Border, AroundARegularMatrixItIsEliminatedExactly) {
  const CoupledSystem dirichlet(laplace2d(20));
  const CoupledSystem system = with_mean_value(dirichlet, rows_in_field(dirichlet, 0));
  expect_plan(expect_solved(system, exactly_reduced("border")), "border", kExactIterations);
}

TEST(Constraints, WithoutAnyTheInnerSolverGetsTheWholeMatrix) {
  const CoupledSystem system(convection(10));
  const Posed posed(system);
  const Column b = random_solution(system);
  for (const char* precond : {"eliminate", "border"}) {
    Solver<double> solver = posed.solver(exactly_reduced(precond));
    EXPECT_LE(system.a.residual(b, preconditioned(solver, posed.matrix, b)), 1e-13) << precond;
  }
}

}  // namespace
}  // namespace strake::test
