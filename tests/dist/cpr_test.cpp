// Tests the preconditioner cpr, on the Jacobians of a reservoir.
#include "tests/support/coupled_solving.hpp"

namespace strake::test {
namespace {

/// A solve may iterate twice, for x and for its error. Plans without a pressure stage take more.
constexpr Count kMostCprIterations = 120;

CoupledSystem large_reservoir(double days = 10) { return two_phase_reservoir(36, days); }

void expect_auto_takes_cpr(const CoupledSystem& system) {
  expect_plan(expect_solved(system, automatic()), "cpr", kMostCprIterations);
}

TEST(Cpr, AutoTakesItOnShortAndLongStepsLong) {
  for (const double days : {1, 100}) {
    SCOPED_TRACE(days);
    expect_auto_takes_cpr(large_reservoir(days));
  }
}

TEST(Cpr, AutoTakesItOnANumberingByComponentLong) {
  const CoupledSystem system = large_reservoir();
  expect_auto_takes_cpr(renumbered(system, by_component(system.a.size(), 2)));
}

TEST(Cpr, ThePressureMayComeLastInItsCellLong) {
  const CoupledSystem system = large_reservoir();
  Renumbering places(system.a.size());
  for (Count i = 0; i < system.a.size(); ++i) places[i] = i % 2 == 0 ? i + 1 : i - 1;
  expect_auto_takes_cpr(renumbered(system, places));
}

TEST(Cpr, ThePressureMayBeInBarsLong) {
  constexpr double kBar = 0x1p17;  // The power of two nearest to 1e5 keeps the entries exact.
  CoupledSystem system = large_reservoir();
  for (auto& row : system.a.rows) {
    for (auto& [column, value] : row) value *= system.fields[column] == 0 ? kBar : 1;
  }
  system.units[0] /= kBar;
  expect_auto_takes_cpr(system);
}

TEST(Cpr, RankBoundariesMayCutCellsLong) {
  if (comm().size() == 1) GTEST_SKIP() << "it needs several ranks";
  const CoupledSystem system = large_reservoir();
  const Count cells = system.a.size() / 2;
  std::vector<Count> starts{0};
  for (int rank = 1; rank < comm().size(); ++rank)
    starts.push_back(2 * (rank * cells / comm().size()) + 1);
  starts.push_back(system.a.size());
  expect_plan(Posed(system, Partition(starts)).expect_solved(automatic()), "cpr",
              kMostCprIterations);
}

TEST(Cpr, TheReportsOptionsRepeatTheSolveLong) { expect_repeatable(large_reservoir()); }

TEST(Cpr, ItTakesGivenFields) {
  expect_plan(expect_solved(two_phase_reservoir(12, 10), with_precond("cpr"), {.fields = true}),
              "cpr", kMostCprIterations);
}

TEST(Cpr, EachInnerSolverCanBeChosen) {
  const CoupledSystem system = two_phase_reservoir(10, 10);
  for (const std::string part : {"pressure", "smoother"}) {
    const Report report =
        expect_solved(system, with_precond("cpr").set(part + ".precond", "dense"));
    EXPECT_CONTAINS(outline(report.plan), part + ":dense");
  }
}

}  // namespace
}  // namespace strake::test
