// Tests what one set-up serves: other tolerances, new values, and a caller's own iteration.
#include "dist/direct/mumps.hpp"
#include "dist/partition/scotch.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/trees.hpp"

namespace strake::test {
namespace {

class Reuse : public testing::Test {
 protected:
  static bool has_analysed(const Report& report) {
    return std::ranges::count(report.profile, "set-up: ordering and symbolic analysis",
                              &Report::Phase::name) > 0;
  }

  Random random{1, false};
  Reference a = laplace2d(10);
  Column x = random.column(a.size());
  Column b = a.times(x);
  Matrix<double> matrix = distribute<double>(a);
};

TEST_F(Reuse, AnOverriddenToleranceActsAsTheOptionDoes) {
  Solver<double> solver(matrix, options_for("cg", "jacobi"));
  const Solved loose = solve_with(solver, matrix, b, Options().set("rtol", 0.01));
  EXPECT_EQ(loose.x, solve(matrix, b, options_for("cg", "jacobi").set("rtol", 0.01)).x);
  EXPECT_EQ(loose.report.options.get("rtol"), "0.01");
}

TEST_F(Reuse, OverridesHoldForOneSolveAndNeedNoSetUp) {
  Solver<double> solver(matrix, options_for("cg", "jacobi"));
  EXPECT_EQ(solve_with(solver, matrix, b, Options().set("max_iterations", 3)).report.iterations, 3);
  const Count recordings = device().counters().recordings;
  const Solved next = solve_with(solver, matrix, b);
  expect_right(x, next);
  EXPECT_TRUE(next.report.reused_setup);
  EXPECT_EQ(device().counters().recordings, recordings);
}

TEST_F(Reuse, AnOverrideThatNeedsASetUpIsRefused) {
  Solver<double> solver(matrix);
  for (const char* name : {"restart", "inner.max_iterations"}) {
    EXPECT_CONTAINS(
        shared_error_of([&] { return solve_with(solver, matrix, b, Options().set(name, 3)); }),
        "cannot change without a new solver");
  }
}

TEST_F(Reuse, OverridesThatDifferBetweenRanksAreRefused) {
  if (comm().size() == 1) GTEST_SKIP() << "it needs two ranks";
  Solver<double> solver(matrix);
  const Options own = Options().set("max_iterations", 5 + comm().rank());
  EXPECT_CONTAINS(shared_error_of([&] { return solve_with(solver, matrix, b, own); }), "disagree");
}

TEST_F(Reuse, NewValuesKeepTheSymbolicWorkAndGiveTheFactorsOfANewSolverLong) {
  const Column scales = random_scales(random, a.size(), 1);
  Reference next = rescaled(scales, a, scales);
  for (Count i = 0; i < a.size(); ++i) next.at(i, i) *= 1.25L;
  for (const char* json :
       {R"({"precond": "ilu", "fill_level": 2, "ordering": "min-degree"})",
        R"({"precond": "ic", "overlap": 1})", R"({"precond": "fsai"})",
        R"({"precond": "ilut", "preprocess": "equilibrate"})", R"({"subdomain.precond": "ic"})",
        kMumpsBuilt ? R"({"method": "direct"})" : R"({"precond": "ic"})"}) {
    SCOPED_TRACE(json);
    matrix.set_values(distribute<double>(a));
    const Options options = options_from(json).set("profile", "true");
    Solver<double> solver(matrix, options);
    EXPECT_TRUE(has_analysed(solve_with(solver, matrix, b).report));
    matrix.set_values(distribute<double>(next));
    const Solved updated = solve_with(solver, matrix, next.times(x));
    expect_right(x, updated);
    EXPECT_FALSE(has_analysed(updated.report));
    Solver<double> fresh(matrix, options);
    EXPECT_LE(relative_error(preconditioned(solver, matrix, b), preconditioned(fresh, matrix, b)),
              1e-12);
  }
}

TEST_F(Reuse, ValuesThatLoseTheirSymmetryAreAnalysedAgain) {
  if (!kMumpsBuilt) GTEST_SKIP() << "the build has no MUMPS";
  Solver<double> solver(matrix, Options().set("method", "direct").set("profile", "true"));
  EXPECT_NE(solve_with(solver, matrix, b).report.factorisation, "lu");
  const Reference windy = convection(10);
  matrix.set_values(distribute<double>(windy));
  const Solved solved = solve_with(solver, matrix, windy.times(x));
  expect_right(x, solved);
  EXPECT_EQ(solved.report.factorisation, "lu");
  EXPECT_TRUE(has_analysed(solved.report));
}

TEST_F(Reuse, AMatchingIsKeptUntilItsDiagonalVanishes) {
  const auto blocks = [](double diagonal, double beside) {
    Reference pairs(12, 12);
    for (Count i = 0; i < 12; ++i) pairs.rows[i] = {{i, diagonal}, {i ^ 1, beside}};
    return pairs;
  };
  auto given = distribute<double>(blocks(1, 4));
  Solver<double> solver(
      given, options_for("gmres", "ilu").set("preprocess", "match").set("profile", "true"));
  const Column expected = random.column(12);
  const auto analyses = [&](const Reference& values) {
    given.set_values(distribute<double>(values));
    const Solved solved = solve_with(solver, given, values.times(expected));
    expect_right(expected, solved);
    return has_analysed(solved.report);
  };
  EXPECT_FALSE(analyses(blocks(2, 3)));
  EXPECT_TRUE(analyses(blocks(2, 0x1p-30)));
}

class StreamOrder : public Reuse {
 protected:
  Column apply(Solver<double>& solver, const Column& operand) {
    const auto in = upload<double>(part_of(operand, matrix.first_row(), matrix.local_rows()));
    Buffer<double> out(device(), in.size());
    const DeviceCounters before = device().counters();
    solver.precondition_async({in.data(), Memory::device, in.size()},
                              {out.data(), Memory::device, in.size()});
    waits = device().counters().waits - before.waits;
    allocations = device().counters().allocations - before.allocations;
    return gather(download(out));
  }

  Count waits = 0;
  Count allocations = 0;
};

TEST_F(StreamOrder, ALaterCallNeitherAllocatesNorWaits) {
  Solver<double> solver(matrix, options_for("cg", "amg").set("amg_coarse_rows", 20));
  apply(solver, b);
  apply(solver, x);
  EXPECT_EQ(allocations, 0);
  if (runtime().communicator().is_recordable()) {
    EXPECT_EQ(waits, 0);
  }
}

TEST_F(StreamOrder, ItFollowsNewValues) {
  Solver<double> solver(matrix, options_for("cg", "jacobi"));
  EXPECT_EQ(apply(solver, b), scaled(b, 0.25));
  matrix.set_values(distribute<double>(a.scaled(2)));
  EXPECT_EQ(apply(solver, b), scaled(b, 0.125));
}

TEST_F(StreamOrder, ACycleInSinglePrecisionTakesVectorsOfAnySize) {
  Solver<double> solver(matrix, options_for("cg", "amg").set("amg_precision", "single"));
  const Column usual = apply(solver, b);
  EXPECT_LE(relative_error(usual, x), 1e-4);
  for (const long double size : {0x1p-700L, 0x1p700L})
    EXPECT_EQ(apply(solver, scaled(b, size)), scaled(usual, size));
}

TEST_F(StreamOrder, ItUndoesAGraphPartition) {
  if (!kScotchBuilt) GTEST_SKIP() << "the build has no PT-Scotch";
  a = shuffled(random, a);
  matrix = distribute<double>(a);
  Solver<double> solver(matrix, options_for("cg", "dense").set("partition", "graph"));
  EXPECT_LE(relative_error(apply(solver, a.times(x)), x), 1e-13);
}

TEST_F(StreamOrder, AStridedArrayIsRefused) {
  Solver<double> solver(matrix);
  Buffer<double> values(device(), 4 * matrix.local_rows());
  const DenseView<double> view{values.data(), Memory::device, matrix.local_rows(), 1, 0, 2};
  EXPECT_CONTAINS(error_of([&] { solver.precondition_async(view, view); }), "the stride 1");
}

}  // namespace
}  // namespace strake::test
