// Tests what every preconditioner for coupled systems must do.
#include "tests/support/coupled_solving.hpp"
#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

/// A preconditioner, and systems that it is meant for.
struct Family {
  const char* name;
  const char* precond;
  int cell_size;  ///< The rows for each cell of the grid.
  /// A system on n × n cells. Each variant has other values on the same pattern.
  CoupledSystem (*on_grid)(Count n, int variant);

  [[nodiscard]] CoupledSystem system(double rows = 400, int variant = 0) const {
    return on_grid(std::lround(std::sqrt(rows / cell_size)), variant);
  }
  [[nodiscard]] Options options() const { return with_precond(precond); }
};

CoupledSystem stokes(Count n, int variant) {
  return staggered_flow({.nx = n, .ny = n, .viscosity = 1.0 + 7 * variant});
}

CoupledSystem oseen(Count n, int variant) {
  return staggered_flow({.nx = n,
                         .ny = n,
                         .wind = 5.0 - 10 * variant,
                         .is_upwind = true,
                         .outlet = StaggeredFlow::kOutflow});
}

CoupledSystem darcy(Count n, int variant) { return mixed_darcy(n, 2 + variant); }

CoupledSystem maxwell(Count n, int variant) {
  return edge_elements({.n = n, .conductivity = [variant](const Position& at) {
                          return Exact(100 + 1000 * variant * at[0]);
                        }});
}

CoupledSystem reservoir(Count n, int variant) { return two_phase_reservoir(n, 10 + 20 * variant); }

CoupledSystem shuffled_reservoir(Count n, int variant) {
  return shuffled(three_phase_reservoir(n, 10 + 20 * variant));
}

CoupledSystem circuit(Count n, int variant) {
  Random random(variant, false);
  return resistor_grid(random, n, mixed_sources(n));
}

CoupledSystem bordered_poisson(Count n, int variant) {
  const CoupledSystem neumann(grid_laplacian({n, n, 1}, true).scaled(1 + 3 * variant));
  return with_mean_value(neumann, rows_in_field(neumann, 0));
}

constexpr auto kFamilies = std::to_array<Family>({
    {"Stokes flow", "fieldsplit", 3, stokes},
    {"Oseen flow", "fieldsplit", 3, oseen},
    {"Darcy flow", "fieldsplit", 3, darcy},
    {"edge elements", "ams", 2, maxwell},
    {"a reservoir", "cpr", 2, reservoir},
    {"a shuffled reservoir", "cpr", 3, shuffled_reservoir},
    {"a circuit", "eliminate", 1, circuit},
    {"a mean value", "border", 1, bordered_poisson},
});

void for_each_family(const std::function<void(const Family&)>& body) {
  for (const Family& family : kFamilies) {
    SCOPED_TRACE(family.name);
    body(family);
  }
}

/// Calls `body` for each preconditioner, on a matrix that has none of their structure. The gradient
/// is that of a path with an edge for each row.
void for_each_precond(const Reference& a, const std::function<void(const Report&)>& body) {
  for (const std::string_view precond : {"fieldsplit", "ams", "cpr", "eliminate", "border"}) {
    SCOPED_TRACE(precond);
    CoupledSystem system(a);
    system.gradient = Reference(a.size(), a.size() + 1);
    for (Count i = 0; i < a.size(); ++i) system.gradient.rows[i] = {{i, -1}, {i + 1, 1}};
    body(expect_solved(system, with_precond(precond), {.gradient = precond == "ams"}));
  }
}

template <class T>
class KernelCoupled : public testing::Test {};
TYPED_TEST_SUITE(KernelCoupled, PublicScalars);

TYPED_TEST(KernelCoupled, EachPreconditionerSolvesItsSystem) {
  for_each_family([](const Family& family) {
    const CoupledSystem system = family.system(200);
    EXPECT_EQ(Posed<TypeParam>(system).expect_solved(family.options()).precond, family.precond);
  });
}

TEST(Coupled, NewValuesAreSolvedAsByAFreshSolverLong) {
  for_each_family([](const Family& family) {
    const CoupledSystem old_system = family.system();
    const CoupledSystem system = family.system(400, 1);
    const Column x = random_solution(system);
    Posed posed(old_system);
    Solver<double> solver = posed.solver(family.options());
    expect_right(old_system, x, solve_with(solver, posed.matrix, old_system.a.times(x)));
    posed.matrix.set_values(distribute<double>(system.a));
    const Solved solved = solve_with(solver, posed.matrix, system.a.times(x));
    expect_right(system, x, solved);
    EXPECT_LE(solved.report.iterations,
              expect_solved(system, family.options()).iterations * 13 / 10 + 5);
  });
}

TEST(Coupled, TransposesAreSolvedOnTheSameSetUpLong) {
  for_each_family([](const Family& family) {
    const CoupledSystem system = family.system(200);
    const Posed<std::complex<double>> posed(system);
    auto solver = posed.solver(family.options());
    for (const char* op : {"t", "c"}) posed.expect_transpose_solved(solver, op);
  });
}

TEST(Coupled, SeveralColumnsAreSolvedAndAZeroOneGivesZeroLong) {
  for_each_family([](const Family& family) {
    const CoupledSystem system = family.system();
    const Posed posed(system);
    const Column first = random_solution(system);
    const Column last = scaled(random_solution(system, false, 2), 0x1p-100);
    const auto b = distribute(posed.matrix,
                              {system.a.times(first), Column(first.size()), system.a.times(last)});
    auto x = Vectors<double>::zeros(posed.matrix, 3);
    const Report report = posed.solver(family.options()).solve(b, x);
    expect_right(system, first, {report, gather(x, 0)});
    EXPECT_EQ(norm(gather(x, 1)), 0);
    expect_right(system, last, {report, gather(x, 2)});
  });
}

TEST(Coupled, AZeroRightHandSideTakesNoIteration) {
  for_each_family([](const Family& family) {
    const CoupledSystem system = family.system(200);
    const Solved solved = Posed(system).solve(Column(system.a.size()), family.options());
    EXPECT_EQ(to_string(solved.report.status), "converged");
    EXPECT_EQ(solved.report.iterations, 0);
    EXPECT_EQ(norm(solved.x), 0);
  });
}

TEST(Coupled, TheScaleOfTheMatrixDoesNotMatterLong) {
  for_each_family([](const Family& family) {
    const CoupledSystem system = family.system(200);
    const Count usual = expect_solved(system, family.options()).iterations;
    for (const long double factor : {0x1p-100L, 0x1p100L}) {
      CoupledSystem other = system;
      other.a = system.a.scaled(factor);
      expect_plan(expect_solved(other, family.options()), family.precond, usual * 6 / 5 + 3);
    }
  });
}

TEST(Coupled, TheIterationLimitReportsTheTrueResidual) {
  for_each_family([](const Family& family) {
    const CoupledSystem system = family.system();
    const Column b = system.a.times(random_solution(system));
    const Solved solved =
        Posed(system).solve(b, family.options().set("max_iterations", 1).set("rtol", 1e-30));
    EXPECT_NE(to_string(solved.report.status), "converged");
    EXPECT_NEAR(solved.report.residual, system.a.residual(b, solved.x), 1e-12);
  });
}

TEST(Coupled, TwoSolversGiveTheSameBits) {
  for_each_family([](const Family& family) {
    const CoupledSystem system = family.system(200);
    const Posed posed(system);
    const Column b = system.a.times(random_solution(system));
    EXPECT_EQ(posed.solve(b, family.options()).x, posed.solve(b, family.options()).x);
  });
}

TEST(Coupled, RandomPartitionsOfTheMatrixAndItsSideDataAreSolvedLong) {
  if (comm().size() == 1) GTEST_SKIP() << "it needs several ranks";
  Random random(3, false);
  for_each_family([&](const Family& family) {
    const CoupledSystem system = family.system();
    for (const bool tells : {false, true, false}) {
      const Told told{.fields = tells && family.precond == std::string_view("fieldsplit"),
                      .pressure_mass = tells};
      expect_plan(Posed(system, told, &random).expect_solved(family.options()), family.precond,
                  300);
    }
  });
}

TEST(Coupled, TheLastRankMayHoldEveryRow) {
  if (comm().size() == 1) GTEST_SKIP() << "it needs several ranks";
  for_each_family([](const Family& family) {
    const CoupledSystem system = family.system(200);
    std::vector<Count> sizes(comm().size());
    sizes.back() = system.a.size();
    expect_plan(Posed(system, Partition::from_sizes(sizes)).expect_solved(family.options()),
                family.precond, 300);
  });
}

TEST(Coupled, ShuffledRowsTakeAboutAsManyIterationsLong) {
  Random random(4, false);
  for_each_family([&](const Family& family) {
    const CoupledSystem system = family.system(1200);
    const Count usual = expect_solved(system, family.options()).iterations;
    const CoupledSystem other = renumbered(system, random_renumbering(random, system.a.size()));
    EXPECT_LE(expect_solved(other, family.options()).iterations,
              usual + std::max<Count>(usual / 5, 3));
  });
}

TEST(Coupled, FourTimesTheRowsTakeAboutAsManyIterationsLong) {
  for_each_family([](const Family& family) {
    if (family.on_grid == oseen) return;  // No bound is promised for convection.
    const Count coarse = expect_solved(family.system(1500), family.options()).iterations;
    EXPECT_LE(expect_solved(family.system(6000), family.options()).iterations,
              coarse * 13 / 10 + 5);
  });
}

TEST(Coupled, FewerRowsThanRanksAreSolved) {
  for (const Count n : {3, 1, 0}) {
    SCOPED_TRACE(n);
    for_each_precond(tridiagonal(n, -1, 4, -1),
                     [n](const Report& report) { EXPECT_EQ(report.rows, n); });
  }
}

TEST(Coupled, TheIdentityIsSolvedAtOnce) {
  for_each_precond(tridiagonal(300, 0, 1, 0),
                   [](const Report& report) { EXPECT_LE(report.iterations, 2); });
}

}  // namespace
}  // namespace strake::test
