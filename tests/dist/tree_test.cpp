// Tests solvers inside solvers.
#include "dist/direct/cudss.hpp"
#include "dist/direct/mumps.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/trees.hpp"

namespace strake::test {
namespace {

struct Composition {
  const char* options;
  const char* outline;
};

constexpr auto kCompositions = std::to_array<Composition>({
    {R"({"precond": "schwarz"})", "bicgstab(schwarz(subdomain:ilu))"},
    {R"({"subdomain.precond": "ic"})", "cg(schwarz(subdomain:ic))"},
    {R"({"subdomain.precond": "dense", "overlap": 2})", "cg(schwarz(subdomain:dense))"},
    {R"({"subdomain": {"precond": "ilut", "preprocess": "match"}})",
     "bicgstab(schwarz(subdomain:scaling(ilut)))"},
    {R"({"subdomain": {"method": "gmres", "max_iterations": 3}})",
     "fgmres(schwarz(subdomain:gmres(ilu)))"},
    {R"({"precond": "dense"})", "gmres(dense)"},
    {R"({"precond": "krylov"})", "fcg(cg(jacobi))"},
    {R"({"inner": {"max_iterations": 2, "inner": {"method": "minres", "max_iterations": 3}}})",
     "fcg(fcg(minres(jacobi)))"},
    {R"({"coarse.precond": "dense", "amg_coarse_rows": 60})",
     "cg(amg(smoother:chebyshev coarse:dense))"},
    {R"({"coarse": {"method": "cg", "rtol": 1e-3}, "amg_coarse_rows": 60})",
     "fcg(amg(smoother:chebyshev coarse:cg(jacobi)))"},
    {R"({"smoother.precond": "jacobi", "amg_coarse_rows": 60})",
     "cg(amg(smoother:jacobi coarse:dense))"},
    {R"({"smoother.precond": "ilu", "amg_coarse_rows": 60, "amg_precision": "single"})",
     "bicgstab(amg(smoother:ilu coarse:dense))"},
    {R"({"method": "preonly", "precond": "dense"})", "preonly(dense)"},
});

class Tree : public testing::Test {
 protected:
  static constexpr Count kSide = 12;

  [[nodiscard]] std::string refusal(const char* json) const {
    return shared_error_of([&] { return Solver<double>(matrix, options_from(json)); });
  }

  Random random{1, false};
  Reference a = laplace2d(kSide);
  Column x = random.column(a.size());
  Column b = a.times(x);
  Matrix<double> matrix = distribute<double>(a);
};

TEST_F(Tree, EachCompositionSolvesWithThePlanThatItReportsLong) {
  for (const Composition& composition : kCompositions) {
    SCOPED_TRACE(composition.options);
    const auto uneven = distribute<double>(a, random_partition(random, a.size()));
    const Solved solved = solve(uneven, b, options_from(composition.options));
    expect_right(x, solved);
    EXPECT_EQ(outline(solved.report.plan), composition.outline);
  }
}

TEST_F(Tree, TheReportedOptionsReproduceThePlanLong) {
  for (const Composition& composition : kCompositions) {
    SCOPED_TRACE(composition.options);
    const Solved first = solve(matrix, b, options_from(composition.options));
    const Solved again = solve(matrix, b, options_from(first.report.options.to_json()));
    EXPECT_EQ(outline(again.report.plan), composition.outline);
    EXPECT_EQ(again.x, first.x);
  }
}

TEST_F(Tree, EachCompositionSolvesSeveralColumnsTogetherLong) {
  const Column other = random.column(a.size());
  for (const Composition& composition : kCompositions) {
    SCOPED_TRACE(composition.options);
    auto found = Vectors<double>::zeros(matrix, 3);
    const Report report =
        Solver<double>(matrix, options_from(composition.options))
            .solve(distribute(matrix, {b, Column(a.size()), a.times(other)}), found);
    expect_right(x, {report, gather(found, 0)});
    expect_right(other, {report, gather(found, 2)});
  }
}

TEST_F(Tree, AnInnerSolveGivesTheIterateOfTextbookCg) {
  const auto dot = [](const Column& u, const Column& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), Exact{});
  };
  // A constant right-hand side makes the residual of CG rise at first.
  const Column ones(a.size(), 1);
  Column iterate(a.size());
  Column r = ones;
  Column p = r;
  for (int step = 0; step < 2; ++step) {
    const Column q = a.times(p);
    const Exact rho = dot(r, r);
    const Exact alpha = rho / dot(p, q);
    for (Count i = 0; i < a.size(); ++i) {
      iterate[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
    const Exact beta = dot(r, r) / rho;
    for (Count i = 0; i < a.size(); ++i) p[i] = r[i] + beta * p[i];
  }
  Solver<double> solver(matrix, options_from(R"({"inner": {"max_iterations": 2}})"));
  EXPECT_LE(relative_error(preconditioned(solver, matrix, ones), iterate), 1e-14);
}

TEST_F(Tree, AnInnerSolveRestartsUntilItMeetsItsToleranceLong) {
  Solver<double> solver(
      matrix, options_from(R"({"inner": {"method": "gmres", "restart": 5, "rtol": 1e-4}})"));
  const double residual = a.residual(b, preconditioned(solver, matrix, b));
  EXPECT_LE(residual, 1.001e-4);
  EXPECT_GE(residual, 1e-5);
}

TEST_F(Tree, AShortInnerSolveAddsNoWaitsToTheOuterIteration) {
  if (!runtime().communicator().is_recordable()) GTEST_SKIP() << "the transport itself waits";
  const auto waits_of = [&](int steps) {
    Solver<double> solver(matrix, options_for("fcg", "krylov").set("inner.max_iterations", steps));
    const Count before = device().counters().waits;
    EXPECT_EQ(solve_with(solver, matrix, b, Options().set("max_iterations", 2)).report.iterations,
              2);
    return device().counters().waits - before;
  };
  EXPECT_EQ(waits_of(2), waits_of(9));
}

TEST_F(Tree, SchwarzWithIluInsideIsIluWithOverlap) {
  const Reference windy = convection(kSide);
  const auto given = distribute<double>(windy);
  Solver<double> plain(given,
                       options_for("gmres", "ilu").set("ordering", "natural").set("fill_level", 1));
  Solver<double> nested(given, options_for("gmres", "schwarz")
                                   .set("subdomain.ordering", "natural")
                                   .set("subdomain.fill_level", 1));
  EXPECT_EQ(preconditioned(nested, given, b), preconditioned(plain, given, b));
}

TEST_F(Tree, SchwarzWithoutOverlapInvertsEachRanksBlock) {
  const Partition rows = Partition::even(a.size(), comm().size());
  Reference blocks = a;
  for (Count i = 0; i < a.size(); ++i)
    std::erase_if(blocks.rows[i],
                  [&](const auto& e) { return rows.owner(e.first) != rows.owner(i); });
  for (const char* precond : {"dense", kMumpsBuilt ? "direct" : "dense"}) {
    Solver<double> solver(matrix, Options().set("overlap", 0).set("subdomain.precond", precond));
    EXPECT_LE(relative_error(preconditioned(solver, matrix, b), blocks.solve(b)), 1e-13);
  }
}

TEST_F(Tree, ASparseFactorisationIsACoarseSolverAndAPreconditioner) {
  if (!kMumpsBuilt) GTEST_SKIP() << "the build has no MUMPS";
  const Solved coarse =
      solve(matrix, b, options_from(R"({"coarse.precond": "direct", "amg_coarse_rows": 60})"));
  expect_right(x, coarse);
  const bool is_gathered = comm().size() > 1 && !why_no_cudss(runtime());
  EXPECT_EQ(outline(coarse.report.plan), fmt::format("cg(amg(smoother:chebyshev coarse:{}))",
                                                     is_gathered ? "gathered(direct)" : "direct"));
  const Solved whole = solve(matrix, b, options_from(R"({"precond": "direct"})"));
  expect_right(x, whole);
  EXPECT_LE(whole.report.iterations, 2);
}

/// Each rank has a beam of its own, so the iterations depend on the subdomains' solvers alone.
TEST_F(Tree, MultigridInsideSchwarzGetsTheNearNullVectorsLong) {
  ElasticBody body = cantilever({16, 3, 3});
  body.stiffness = side_by_side(std::vector(comm().size(), body.stiffness));
  for (Column& mode : body.rigid_modes) {
    const Column own = mode;
    for (int rank = 1; rank < comm().size(); ++rank)
      mode.insert(mode.end(), own.begin(), own.end());
  }
  const auto stiffness = distribute<double>(body.stiffness);
  const Column load = body.stiffness.times(random.column(body.stiffness.size()));
  const Options options =
      options_from(R"({"overlap": 0, "subdomain": {"precond": "amg", "amg_coarse_rows": 50}})");
  Solver<double> without(stiffness, options);
  Solver<double> with(stiffness, options, distribute(stiffness, body.rigid_modes));
  const Solved solved = solve_with(with, stiffness, load);
  expect_converged(body.stiffness, load, solved);
  EXPECT_LT(3 * solved.report.iterations,
            2 * solve_with(without, stiffness, load).report.iterations);
}

TEST_F(Tree, AZeroPivotInASubdomainNamesTheRowOfTheWholeMatrix) {
  a.at(130, 130) = 0;
  const Solved solved = solve(distribute<double>(a), b,
                              options_for("gmres", "schwarz").set("subdomain.precond", "jacobi"));
  EXPECT_EQ(to_string(solved.report.status), "zero_pivot");
  EXPECT_CONTAINS(solved.report.message,
                  "in a subdomain, jacobi cannot invert the diagonal of row 131");
}

TEST_F(Tree, AnErrorInOneSubdomainReachesEveryRank) {
  // Only a subdomain with an odd number of rows refuses nodes of two unknowns.
  std::vector<Count> starts(comm().size() + 1, 9);
  starts[0] = 0;
  const auto odd = distribute<double>(laplace2d(3), Partition(starts));
  const Options options = options_from(R"({"subdomain": {"precond": "amg", "block_size": 2}})");
  EXPECT_CONTAINS(shared_error_of([&] { return Solver<double>(odd, options); }), "does not divide");
}

TEST_F(Tree, AVaryingPreconditionerIsRefusedWithTheMethodThatTakesIt) {
  EXPECT_CONTAINS(refusal(R"({"method": "cg", "coarse.method": "cg"})"), "use the method fcg");
  EXPECT_CONTAINS(refusal(R"({"method": "gmres", "precond": "krylov"})"), "use the method fgmres");
  EXPECT_CONTAINS(refusal(R"({"inner.method": "cg", "inner.subdomain.max_iterations": 2})"),
                  "the inner.method cg needs a fixed preconditioner");
}

TEST_F(Tree, APartOfAnotherPreconditionerIsRefused) {
  EXPECT_CONTAINS(refusal(R"({"precond": "ilu", "coarse.precond": "dense"})"),
                  "coarse is a part of the preconditioner amg, but precond is ilu");
}

TEST_F(Tree, AnApproximateInverseAloneIsRefused) {
  EXPECT_CONTAINS(refusal(R"({"method": "preonly", "precond": "amg"})"), "use the method fgmres");
}

TEST_F(Tree, AnInnerSolverThatCannotRunIsRefused) {
  EXPECT_CONTAINS(refusal(R"({"inner": {"method": "preonly", "rtol": 0.1}})"), "takes one step");
  EXPECT_CONTAINS(refusal(R"({"inner.method": "lsqr"})"), "inner.method cannot be lsqr");
  EXPECT_CONTAINS(refusal(R"({"inner.max_iterations": 0})"), "must be 1 or more");
  EXPECT_CONTAINS(refusal(R"({"inner.inner.inner.inner.precond": "schwarz"})"), "a depth of 4");
}

template <class T>
class KernelTree : public testing::Test {};
TYPED_TEST_SUITE(KernelTree, PublicScalars);

TYPED_TEST(KernelTree, ThreeLevelsOfSolversWorkInEveryScalar) {
  const Reference a = convection(8, kComplexScalar<TypeParam> ? Exact(0.5, 0.25) : 0.5L);
  const Column x = Random(2, kComplexScalar<TypeParam>).column(a.size());
  const Solved solved = solve(distribute<TypeParam>(a), a.times(x), options_from(R"({"inner": {
      "max_iterations": 4, "subdomain": {"max_iterations": 2, "precond": "block-jacobi"}}})"));
  EXPECT_EQ(outline(solved.report.plan), "fgmres(fgmres(schwarz(subdomain:gmres(block-jacobi))))");
  expect_right(x, solved, kUnit<TypeParam> > 1e-10 ? 0.1 : 1e-5);
}

}  // namespace
}  // namespace strake::test
