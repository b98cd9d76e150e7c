// The rigid-body modes that multigrid finds from a solid's matrix.
#include "tests/support/multigrid.hpp"

namespace strake::test {
namespace {

/// A plane truss of triangles, with its first column of joints removed as a clamp.
ElasticBody truss(Random& random, Count length, Count height) {
  const Count rows = 2 * length * height;
  ElasticBody body{Reference(rows, rows), std::vector<Column>(3, Column(rows))};
  std::vector<std::array<long double, 2>> places;
  for (Count joint = 0; joint < (length + 1) * height; ++joint) {
    const Count i = joint / height;
    places.push_back({i + 0.25L * random.value().real(),
                      static_cast<long double>(joint % height) + 0.25L * random.value().real()});
    if (i == 0) continue;
    const Count row = 2 * (joint - height);
    body.rigid_modes[0][row] = body.rigid_modes[1][row + 1] = 1;
    body.rigid_modes[2][row] = -places.back()[1];
    body.rigid_modes[2][row + 1] = places.back()[0];
  }
  const auto add_bar = [&](Count from, Count to) {
    const std::array along{places[to][0] - places[from][0], places[to][1] - places[from][1]};
    for (int k = 0; k < 16; ++k) {
      const Count i = (k % 2 == 0 ? from : to) - height;
      const Count j = (k / 2 % 2 == 0 ? from : to) - height;
      const int r = k / 4 % 2;
      const int c = k / 8;
      if (i >= 0 && j >= 0)
        body.stiffness.at(2 * i + r, 2 * j + c) += (i == j ? 1 : -1) * along[r] * along[c];
    }
  };
  for (Count joint = 0; joint < length * height; ++joint) {
    const Count next = joint + height;
    add_bar(joint, next);
    if (joint % height + 1 == height) continue;
    add_bar(next, next + 1);
    add_bar(joint, next + 1);
    add_bar(joint + 1, next);
  }
  return body;
}

Report report_with(const Reference& a, const Partition& rows, const std::vector<Column>& modes) {
  const auto matrix = distribute<double>(a, rows);
  const Column b = a.times(Random(1, false).column(a.size()));
  auto x = Vectors<double>::zeros(matrix);
  Solver<double> solver = modes.empty() ? Solver<double>(matrix, amg())
                                        : Solver<double>(matrix, amg(), distribute(matrix, modes));
  const Report report = solver.solve(distribute(matrix, {b}), x);
  expect_converged(a, b, {report, gather(x)});
  return report;
}

/// The partition cuts through nodes.
void expect_nearly_as_good_as_given(const ElasticBody& body, int axes) {
  Random random(2, false);
  const Partition rows = random_partition(random, body.stiffness.size());
  const Report found = report_with(body.stiffness, rows, {});
  const Report given = report_with(body.stiffness, rows, body.rigid_modes);
  const Report translations = report_with(
      body.stiffness, rows, {body.rigid_modes.begin(), body.rigid_modes.begin() + axes});
  EXPECT_EQ(found.multigrid.near_nullspace, "found");
  EXPECT_EQ(given.multigrid.near_nullspace, "given");
  EXPECT_LE(2 * found.iterations, 3 * given.iterations);
  EXPECT_LT(2 * found.iterations, translations.iterations);
}

TEST(Rotations, OfABeamDoNearlyAsWellAsTheTrueOnesLong) {
  expect_nearly_as_good_as_given(cantilever({40, 5, 5}), 3);
}

TEST(Rotations, OfAPlaneTrussDoNearlyAsWellAsTheTrueOnes) {
  Random random(3, false);
  expect_nearly_as_good_as_given(truss(random, 120, 10), 2);
}

TEST(Rotations, AreFoundInAnyUnitsAndWithEitherSignLong) {
  Random random(4, false);
  const Reference a = truss(random, 120, 10).stiffness;
  const Report plain = converged_report(a);
  for (const long double unit : {0x1p-200L, 0x1p200L, -1.0L}) {
    const Report scaled = converged_report(a.scaled(unit));
    EXPECT_EQ(scaled.multigrid.near_nullspace, "found") << unit;
    EXPECT_LE(std::abs(scaled.iterations - plain.iterations), 2) << unit;
  }
}

TEST(Rotations, LeaveAFreeBodySolvableLong) {
  const Reference a = elastic_block({30, 5, 5}, false).stiffness;
  const Report report = report_with(a, Partition::even(a.size(), comm().size()), {});
  EXPECT_EQ(report.multigrid.near_nullspace, "found");
  EXPECT_LE(report.iterations, 100);
}

TEST(Rotations, AreNotSoughtWhereTheAxesAreIndependent) {
  const Reference scalar = grid_laplacian({40, 40, 1}, true);
  Reference a(2 * scalar.size(), 2 * scalar.size());
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : scalar.rows[i / 2]) a.at(i, 2 * j + i % 2) = value;
  }
  a.at(0, 0) += 1;
  a.at(1, 1) += 1;
  EXPECT_EQ(converged_report(a, amg().set("block_size", 2)).multigrid.near_nullspace, "constants");
}

/// A penalty on each triangle's change of area makes the truss nearly incompressible.
TEST(Rotations, AreGivenUpInANearlyIncompressibleSolidLong) {
  constexpr Count kHeight = 10;
  Random random(6, false);
  ElasticBody body = truss(random, 120, kHeight);
  const Column& turn = body.rigid_modes[2];
  for (Count joint = 0; joint + kHeight < body.stiffness.size() / 2; ++joint) {
    if (joint % kHeight + 1 == kHeight) continue;
    const std::array corners{joint, joint + kHeight, joint + kHeight + 1};
    // The area's derivative at a corner is the opposite side, turned by a right angle.
    const auto slope = [&](int k) {
      return turn[2 * corners[(k / 2 + 1) % 3] + k % 2] -
             turn[2 * corners[(k / 2 + 2) % 3] + k % 2];
    };
    for (int k = 0; k < 36; ++k) {
      body.stiffness.at(2 * corners[k / 12] + k / 6 % 2, 2 * corners[k % 6 / 2] + k % 2) +=
          300.0L * slope(k / 6) * slope(k % 6);
    }
  }
  EXPECT_EQ(converged_report(body.stiffness).multigrid.near_nullspace, "constants");
}

/// The smaller pieces shrink to one node above the coarsest level, and the larger ones on it.
TEST(Rotations, AreGivenUpBesideFloatingPiecesLong) {
  for (const Count cubes : {1, 4}) {
    const Reference piece = elastic_block({cubes, cubes, cubes}, false).stiffness;
    const Reference a = side_by_side({cantilever({40, 5, 5}).stiffness, piece, piece});
    const Report report = report_with(a, Partition::even(a.size(), comm().size()), {});
    EXPECT_EQ(report.multigrid.near_nullspace, "constants") << cubes;
  }
}

TEST(Rotations, AreNotSoughtInABodyOnAnElasticBed) {
  Random random(5, false);
  Reference a = truss(random, 120, 10).stiffness;
  for (Count i = 0; i < a.size(); ++i) a.at(i, i) += 0.1L;
  EXPECT_EQ(converged_report(a).multigrid.near_nullspace, "constants");
}

}  // namespace
}  // namespace strake::test
