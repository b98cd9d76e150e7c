// Tests the search for a reservoir's cells in any numbering.
#include <strake/structure.hpp>

#include <set>

#include "dist/api/states.hpp"
#include "dist/partition/scotch.hpp"
#include "dist/problem/problem.hpp"
#include "tests/support/coupled_solving.hpp"
#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

/// Stores the zeros of every block that has an entry.
CoupledSystem with_whole_blocks(CoupledSystem system, Count size) {
  const Reference given = system.a;
  for (Count i = 0; i < given.size(); ++i) {
    for (const auto& [j, value] : given.rows[i]) {
      for (Count k = 0; k < size * size; ++k)
        system.a.at(i - i % size + k / size, j - j % size + k % size) += 0;
    }
  }
  return system;
}

/// Makes the oil's saturation a third unknown, whose equation is the cell's balance of volume.
CoupledSystem with_volume_balance(const CoupledSystem& two_phase) {
  const Count cells = two_phase.a.size() / 2;
  CoupledSystem system({3 * cells, 3 * cells});
  for (Count i = 0; i < 2 * cells; ++i) {
    for (const auto& [j, value] : two_phase.a.rows[i]) {
      const bool is_oil = i % 2 == 1 && j % 2 == 1;
      system.a.at(i / 2 * 3 + i % 2, j / 2 * 3 + j % 2 + (is_oil ? 1 : 0)) =
          is_oil ? -value : value;
    }
  }
  for (Count first = 0; first < 3 * cells; first += 3) {
    // Each balance needs a term in the unknown of its own number.
    std::swap(system.a.rows[first + 1], system.a.rows[first + 2]);
    system.a.rows[first + 1] = {{first, -0x1p-30}, {first + 1, 1}, {first + 2, 1}};
    system.fields[first + 1] = 1;
    system.fields[first + 2] = 2;
  }
  return system;
}

/// Expects that the shuffled system has its own cells, each with the pressure first. `order` lists
/// the places in a cell by descending diagonal entry.
template <class T = double>
void expect_cells_found(const CoupledSystem& system, const std::vector<Count>& order) {
  const Count size = std::ssize(order);
  Random random(6, false);
  const Renumbering places = random_renumbering(random, system.a.size());
  Renumbering origins(places.size());
  for (Count i = 0; i < system.a.size(); ++i) origins[places[i]] = i;
  const auto matrix =
      distribute<T>(renumbered(system, places).a, random_partition(random, system.a.size()));
  detail::Problem problem(detail::Access::state(matrix).matrix);
  const detail::FoundStructure& found = problem.structure();
  if (!found.scattered) FAIL() << "no cells were found";
  ASSERT_EQ(found.components.size, size);
  EXPECT_EQ(found.constraints, 0);

  const std::vector<Count> rows = comm().concatenate(found.scattered->rows.to_host());
  const auto fields = comm().concatenate(found.fields->to_host());
  ASSERT_EQ(rows.size(), places.size());
  Count misplaced = 0;
  for (Count i = 0; i < std::ssize(rows); ++i) {
    const Count cell = origins[rows[i - i % size]] / size;
    const bool is_right =
        origins[rows[i]] == cell * size + order[i % size] && fields[rows[i]] == i % size;
    misplaced += is_right ? 0 : 1;
  }
  EXPECT_EQ(misplaced, 0);
  EXPECT_EQ(std::set(rows.begin(), rows.end()).size(), rows.size());
}

template <class T>
class KernelScatteredCells : public testing::Test {};
TYPED_TEST_SUITE(KernelScatteredCells, PublicScalars);

TYPED_TEST(KernelScatteredCells, TwoPhasesAreFound) {
  expect_cells_found<TypeParam>(two_phase_reservoir(12, 10), {0, 1});
}

TEST(ScatteredCells, EquationsMayHaveDifferentPatterns) {
  expect_cells_found(three_phase_reservoir(12, 10), {0, 2, 1});
}

TEST(ScatteredCells, AnEquationMayBeLocalToItsCell) {
  expect_cells_found(with_volume_balance(two_phase_reservoir(12, 10)), {0, 1, 2});
}

TEST(ScatteredCells, WholeBlocksMayHaveEquationsOfEitherSign) {
  CoupledSystem system = with_whole_blocks(three_phase_reservoir(12, 10), 3);
  for (const Count row : rows_in_field(system, 2)) {
    for (auto& [column, value] : system.a.rows[row]) value *= -1000;
  }
  expect_cells_found(system, {0, 1, 2});
}

TEST(ScatteredCells, FlowsAndSolidsHaveNone) {
  CoupledSystem time_step = stabilised_flow(12, false);
  for (const Count row : rows_in_field(time_step, 0)) time_step.a.at(row, row) += 1;
  Reference damped = cantilever({6, 4, 4}).stiffness;
  for (Count i = 0; i < damped.size(); ++i) damped.at(i, i) *= Exact(1, 0x1p-7);
  Random random(7, false);
  for (const Reference& a : {time_step.a, damped}) {
    const auto matrix = distribute<std::complex<double>>(shuffled(random, a));
    EXPECT_EQ(find_structure(matrix).pressure, std::nullopt);
  }
}

TEST(ScatteredCells, AutoTakesCprWithAboutAsManyIterationsLong) {
  for (const CoupledSystem& system : {two_phase_reservoir(33, 10), three_phase_reservoir(27, 10)}) {
    const Count usual = expect_solved(system, automatic()).iterations;
    const CoupledSystem other = shuffled(system);
    expect_plan(expect_solved(other, automatic()), "cpr", usual + std::max<Count>(usual / 5, 3));
  }
}

TEST(ScatteredCells, TheGraphPartitionDoesNotPairConsecutiveRows) {
  if (!detail::kScotchBuilt || comm().size() == 1) GTEST_SKIP() << "it needs PT-Scotch and ranks";
  const CoupledSystem system = two_phase_reservoir(16, 10);
  const Options options = with_precond("cpr").set("partition", "graph");
  EXPECT_LE(expect_solved(shuffled(system), options).halo, 2 * expect_solved(system, options).halo);
}

}  // namespace
}  // namespace strake::test
