// Tests the preconditioner fieldsplit, on saddle points and on definite systems of several fields.
#include "tests/support/coupled_solving.hpp"
#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

/// A solve may iterate twice, for x and for its error. Plans that ignore the fields take thousands.
constexpr Count kMostFieldsplitIterations = 200;

Options fieldsplit(std::string_view method = "auto") { return options_for(method, "fieldsplit"); }

CoupledSystem small_cavity() { return staggered_flow({.nx = 12, .ny = 10}); }
CoupledSystem large_cavity() { return staggered_flow({.nx = 32, .ny = 28}); }
CoupledSystem small_channel() {
  return staggered_flow({.nx = 12, .ny = 10, .outlet = StaggeredFlow::kOutflow});
}

/// Elasticity with a field for each direction.
CoupledSystem three_fields() {
  CoupledSystem system(rescaled(Column(192, 1), cantilever({4, 3, 3}).stiffness, Column(192, 1)));
  for (Count i = 0; i < system.a.size(); ++i) system.fields[i] = static_cast<std::int32_t>(i % 3);
  return system;
}

Report expect_auto_takes_fieldsplit(const CoupledSystem& system, Told told = {}) {
  Report report = expect_solved(system, automatic(), told);
  expect_plan(report, "fieldsplit", kMostFieldsplitIterations);
  return report;
}

TEST(Fieldsplit, AutoTakesItOnStokesFlowWithAnyOutletLong) {
  for (const auto outlet :
       {StaggeredFlow::kEnclosed, StaggeredFlow::kPinnedPressure, StaggeredFlow::kOutflow}) {
    SCOPED_TRACE(outlet);
    expect_auto_takes_fieldsplit(staggered_flow({.nx = 32, .ny = 28, .outlet = outlet}));
  }
}

TEST(Fieldsplit, AutoTakesItWhenWallsAreIdentityRowsLong) {
  const Report report =
      expect_auto_takes_fieldsplit(staggered_flow({.nx = 32, .ny = 28, .keeps_walls = true}));
  EXPECT_EQ(report.fixed_unknowns, 2 * (32 + 28));
}

TEST(Fieldsplit, AutoTakesItOnAShortTimeStepLong) {
  expect_auto_takes_fieldsplit(staggered_flow({.nx = 32, .ny = 28, .mass = 1e5}));
}

TEST(Fieldsplit, AutoTakesItAtAnyViscosityLong) {
  for (const double viscosity : {0x1p-20, 0x1p40}) {
    CoupledSystem system = staggered_flow({.nx = 32, .ny = 28, .viscosity = viscosity});
    system.units[1] = viscosity;
    expect_auto_takes_fieldsplit(system);
  }
}

TEST(Fieldsplit, AutoTakesItOnOseenFlowLong) {
  for (const bool is_upwind : {false, true}) {
    expect_auto_takes_fieldsplit(
        staggered_flow({.nx = 32, .ny = 28, .viscosity = 0.02, .wind = 1, .is_upwind = is_upwind}));
  }
}

TEST(Fieldsplit, AutoTakesItOnBothFormsOfAStabilisedPairLong) {
  for (const bool is_symmetric : {true, false}) {
    SCOPED_TRACE(is_symmetric);
    expect_auto_takes_fieldsplit(stabilised_flow(29, is_symmetric));
  }
}

TEST(Fieldsplit, AutoTakesTheProductOnDarcyFlowLong) {
  EXPECT_EQ(expect_auto_takes_fieldsplit(mixed_darcy(30, 4)).options.get("schur_complement"),
            "product");
}

TEST(Fieldsplit, AutoFindsShuffledFieldsLong) {
  Random random(1, false);
  for (const CoupledSystem& system : {large_cavity(), stabilised_flow(29, false)})
    expect_auto_takes_fieldsplit(renumbered(system, random_renumbering(random, system.a.size())));
}

TEST(Fieldsplit, AutoTakesItOnGeneratedFlowsLong) {
  for (const char* name : {"stokes2d:30", "stokes3d:9", "darcy3d:9"}) {
    SCOPED_TRACE(name);
    const Matrix<double> matrix(Input(context(), name));
    auto x = Vectors<double>::zeros(matrix);
    const Report report = Solver<double>(matrix, automatic())
                              .solve(Vectors<double>::read(matrix, Input(context(), name)), x);
    EXPECT_EQ(to_string(report.status), "converged") << report.message;
    expect_plan(report, "fieldsplit", kMostFieldsplitIterations);
  }
}

TEST(Fieldsplit, AutoTakesItOnASmallSystemWhoseFieldsAreGiven) {
  expect_auto_takes_fieldsplit(small_cavity(), {.fields = true});
}

TEST(Fieldsplit, AutoTakesAGivenSchurMatrix) {
  for (const CoupledSystem& system : {small_cavity(), stabilised_flow(10, true)}) {
    EXPECT_EQ(expect_auto_takes_fieldsplit(system, {.pressure_mass = true})
                  .options.get("schur_complement"),
              "matrix");
  }
}

TEST(Fieldsplit, TheReportsOptionsRepeatTheSolveLong) {
  expect_repeatable(large_cavity());
  expect_repeatable(mixed_darcy(30, 4));
}

TEST(Fieldsplit, EachSchurComplementSolvesAChannelLong) {
  const CoupledSystem system = small_channel();
  for (const std::string_view kind : {"matrix", "diagonal", "product", "cahouet-chabard", "lsc"}) {
    SCOPED_TRACE(kind);
    const Report report =
        expect_solved(system, fieldsplit().set("split", "schur").set("schur_complement", kind),
                      {.pressure_mass = kind == "matrix"});
    EXPECT_EQ(report.options.get("schur_complement"), kind);
  }
}

TEST(Fieldsplit, TheLastBlockMayStandForTheSchurComplement) {
  const Options options = fieldsplit().set("split", "schur").set("schur_complement", "block");
  expect_plan(expect_solved(three_fields(), options, {.fields = true}), "fieldsplit", 300);
}

TEST(Fieldsplit, TheFactorOfASchurMatrixDoesNotMatterLong) {
  CoupledSystem system = small_channel();
  const Count usual = expect_solved(system, fieldsplit(), {.pressure_mass = true}).iterations;
  const Reference mass = system.pressure_mass;
  for (const long double factor : {0x1p-20L, -0x1p20L}) {
    system.pressure_mass = mass.scaled(factor);
    EXPECT_LE(expect_solved(system, fieldsplit(), {.pressure_mass = true}).iterations, usual + 3);
  }
}

TEST(Fieldsplit, ItFollowsTheNewValuesOfASchurMatrix) {
  const CoupledSystem system = small_channel();
  Reference other = system.pressure_mass;
  for (Count i = 0; i < other.size(); i += 2) other.at(i, i) *= 4;
  const Column b = Random(1, false).column(system.a.size());
  const Posed posed(system);
  auto mass = distribute<double>(system.pressure_mass);
  const LinearSystem<double> given{.matrix = &posed.matrix, .schur_matrix = &mass};
  Solver<double> solver(given, fieldsplit());
  const Column before = preconditioned(solver, posed.matrix, b);
  mass.set_values(distribute<double>(other));
  Solver<double> fresh(given, fieldsplit());
  const Column expected = preconditioned(fresh, posed.matrix, b);
  EXPECT_GT(relative_error(before, expected), 0.01);
  EXPECT_LE(relative_error(preconditioned(solver, posed.matrix, b), expected), 1e-5);
}

TEST(Fieldsplit, TheAdditiveSplitSuitsCgOnADefiniteMatrix) {
  const Options options = fieldsplit("cg").set("split", "additive");
  EXPECT_EQ(expect_solved(three_fields(), options, {.fields = true}).method, "cg");
}

TEST(Fieldsplit, TheAdditiveSplitSuitsMinresOnASaddlePointLong) {
  for (const CoupledSystem& system : {small_cavity(), stabilised_flow(10, true)})
    EXPECT_EQ(expect_solved(system, fieldsplit("minres").set("split", "additive")).method,
              "minres");
}

/// Keeps the entries for which keeps(the row's field, the column's field) holds.
Reference blocks_of(const CoupledSystem& system, const std::function<bool(int, int)>& keeps) {
  Reference a = system.a;
  for (Count i = 0; i < a.size(); ++i) {
    std::erase_if(a.rows[i], [&](const auto& entry) {
      return !keeps(system.fields[i], system.fields[entry.first]);
    });
  }
  return a;
}

Column with_exact_blocks(const CoupledSystem& system, const char* split, const Column& b) {
  Options options = fieldsplit("gmres").set("split", split);
  for (const std::string field : {"field0", "field1", "field2"})
    options.set(field + ".precond", "dense");
  const Posed posed(system, {.fields = true});
  Solver<double> solver = posed.solver(options);
  return preconditioned(solver, posed.matrix, b);
}

TEST(Fieldsplit, TheAdditiveSplitInvertsTheDiagonalBlocks) {
  const CoupledSystem system = three_fields();
  const Column b = random_solution(system);
  EXPECT_LE(
      blocks_of(system, std::equal_to()).residual(b, with_exact_blocks(system, "additive", b)),
      1e-12);
}

TEST(Fieldsplit, TheMultiplicativeSplitInvertsABlockTriangle) {
  const CoupledSystem system = three_fields();
  const Column b = random_solution(system);
  const Column y = with_exact_blocks(system, "multiplicative", b);
  EXPECT_LE(std::min(blocks_of(system, std::greater_equal()).residual(b, y),
                     blocks_of(system, std::less_equal()).residual(b, y)),
            1e-12);
}

TEST(Fieldsplit, TheSchurSolverMayIterate) {
  const Options options =
      fieldsplit("fgmres").set("schur.method", "cg").set("schur.max_iterations", 3);
  const Report report = expect_solved(stabilised_flow(10, true), options, {.pressure_mass = true});
  EXPECT_CONTAINS(outline(report.plan), "schur:cg");
}

TEST(Fieldsplit, AMatrixOfOneFieldGetsOnlyTheFirstSolver) {
  const Report report =
      expect_solved(CoupledSystem(laplace2d(12)), fieldsplit().set("field0.precond", "dense"));
  EXPECT_CONTAINS(outline(report.plan), "field0:dense");
  EXPECT_LE(report.iterations, 3);
}

TEST(Fieldsplit, TheSmallestSaddlePointIsSolved) {
  CoupledSystem system(from_dense({{2, 1}, {1, 0}}));
  system.fields[1] = 1;
  for (const bool tells : {false, true})
    EXPECT_EQ(expect_solved(system, fieldsplit(), {.fields = tells}).precond, "fieldsplit");
}

TEST(Fieldsplit, RanksMayHoldOneFieldEach) {
  const CoupledSystem system = small_cavity();
  std::vector<Count> sizes(comm().size());
  sizes.front() += std::ssize(rows_in_field(system, 0));
  sizes.back() += std::ssize(rows_in_field(system, 1));
  expect_plan(Posed(system, Partition::from_sizes(sizes)).expect_solved(fieldsplit()), "fieldsplit",
              kMostFieldsplitIterations);
}

TEST(Fieldsplit, AComplexFlowIsSolvedWithEachOpLong) {
  const CoupledSystem system = staggered_flow(
      {.nx = 10, .ny = 8, .mass = {0, 50}, .wind = 5, .outlet = StaggeredFlow::kOutflow});
  const Posed<std::complex<double>> posed(system);
  expect_plan(posed.expect_solved(fieldsplit()), "fieldsplit", kMostFieldsplitIterations);
  auto solver = posed.solver(fieldsplit());
  for (const char* op : {"t", "c"}) posed.expect_transpose_solved(solver, op);
}

TEST(Fieldsplit, AnInconsistentEnclosedFlowSoonEndsAsSingularLong) {
  const CoupledSystem system = large_cavity();
  const Posed posed(system);
  Column b = system.a.times(random_solution(system));
  const std::vector<Count> pressures = rows_in_field(system, 1);
  const long double source = 1e-6L * norm(b) / std::sqrt(pressures.size());
  for (const Count row : pressures) b[row] += source;
  const Report report = posed.solve(b, automatic()).report;
  EXPECT_EQ(to_string(report.status), "singular") << report.message;
  EXPECT_LE(report.iterations, 2 * posed.expect_solved(automatic()).iterations);
}

/// Spoils the last rank's fields, and returns the error.
std::string refusal_of_fields(const std::function<void(std::vector<std::int32_t>&)>& spoil) {
  const CoupledSystem system = small_cavity();
  Posed posed(system, {.fields = true});
  if (posed.fields && comm().rank() == comm().size() - 1) spoil(*posed.fields);
  return posed.refusal(fieldsplit());
}

TEST(Fieldsplit, TooFewFieldsAreRefusedOnEveryRank) {
  EXPECT_CONTAINS(refusal_of_fields([](auto& fields) { fields.pop_back(); }), "invalid_");
}

TEST(Fieldsplit, ANegativeFieldIsRefusedOnEveryRank) {
  EXPECT_CONTAINS(refusal_of_fields([](auto& fields) { fields.back() = -1; }), "invalid_");
}

TEST(Fieldsplit, ASchurMatrixOfAnotherSizeIsRefusedOnEveryRank) {
  CoupledSystem system = small_cavity();
  system.pressure_mass = laplace2d(5);
  for (const bool tells : {false, true}) {
    EXPECT_CONTAINS(Posed(system, {.fields = tells, .pressure_mass = true}).refusal(fieldsplit()),
                    "invalid_");
  }
}

TEST(Fieldsplit, AMissingSchurMatrixIsRefusedOnEveryRank) {
  const CoupledSystem system = small_cavity();
  EXPECT_CONTAINS(Posed(system).refusal(fieldsplit().set("schur_complement", "matrix")),
                  "invalid_");
}

TEST(Fieldsplit, AModeratePenaltyOnTheWallsStillSetsThePressureLong) {
  CoupledSystem flow = staggered_flow({.nx = 8, .ny = 8, .keeps_walls = true});
  const Reference closed = flow.a;
  for (const Count row : rows_in_field(flow, 1)) {
    for (const auto& [column, value] : closed.rows[row]) {
      if (closed.rows[column].size() > 1) continue;
      flow.a.at(column, row) = value;
      flow.a.at(column, column) = 0x1p24L;
    }
  }
  flow.constant_null_field.reset();
  Column x = random_solution(flow);
  for (const Count row : rows_in_field(flow, 1)) x[row] += 3;
  for (const Options& options : {automatic(), with_precond("fieldsplit")})
    expect_right(flow, x, Posed(flow).solve(flow.a.times(x), options));
}

TEST(Fieldsplit, APinnedPressureTakesAboutAsManyIterationsAsAFreeOneLong) {
  const Count free = expect_solved(staggered_flow({.nx = 40, .ny = 40}), automatic()).iterations;
  const CoupledSystem pinned =
      staggered_flow({.nx = 40, .ny = 40, .outlet = StaggeredFlow::kPinnedPressure});
  expect_plan(expect_solved(pinned, automatic()), "fieldsplit", free * 13 / 10);
}

TEST(Fieldsplit, NewValuesMayPinThePressureOfAnEnclosedFlow) {
  CoupledSystem flow = staggered_flow({.nx = 8, .ny = 8, .keeps_walls = true});
  const Count pinned = rows_in_field(flow, 1).back();
  flow.a.at(pinned, pinned) = 0;
  const Column x = random_solution(flow);
  Posed posed(flow);
  Solver<double> solver = posed.solver(with_precond("fieldsplit"));
  expect_right(flow, x, solve_with(solver, posed.matrix, flow.a.times(x)));
  for (auto& [column, value] : flow.a.rows[pinned]) value = column == pinned ? 1 : 0;
  flow.constant_null_field.reset();
  posed.matrix.set_values(distribute<double>(flow.a));
  expect_right(flow, x, solve_with(solver, posed.matrix, flow.a.times(x)));
}

TEST(Fieldsplit, AFieldThatIsStillZeroIsNotTakenAsRight) {
  CoupledSystem system(from_dense({{4, 1, 0}, {1, 4, 0}, {0x1p-40, 0x1p-40, 1}}));
  system.fields[2] = 1;
  const Column x{1, 1, -0x1p-39L};
  expect_right(
      system, x,
      Posed(system, {.fields = true}).solve(system.a.times(x), options_for("gmres", "none")));
}

TEST(Fieldsplit, SideDataIsRefusedWithAPreprocess) {
  const CoupledSystem flow = staggered_flow({.nx = 4, .ny = 4});
  EXPECT_CONTAINS(Posed(flow, {.fields = true})
                      .refusal(with_precond("fieldsplit").set("preprocess", "equilibrate")),
                  "preprocess must be none");
}

}  // namespace
}  // namespace strake::test
