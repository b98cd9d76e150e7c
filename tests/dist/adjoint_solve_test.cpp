// Tests solves with Aᵀ and Aᴴ on the set-up of A.
#include "dist/direct/mumps.hpp"
#include "dist/preconditioners/builder.hpp"
#include "dist/preconditioners/option_tree.hpp"
#include "tests/support/boundary_values.hpp"
#include "tests/support/trees.hpp"

namespace strake::test {
namespace {

using Z = std::complex<double>;

constexpr auto kLinearPreconditioners = std::to_array<const char*>({
    R"({"precond": "none"})",
    R"({"precond": "jacobi"})",
    R"({"precond": "block-jacobi", "block_size": 3})",
    R"({"precond": "chebyshev"})",
    R"({"precond": "ilu", "fill_level": 1, "overlap": 2})",
    R"({"precond": "ilu", "ordering": "multicolour", "preprocess": "equilibrate"})",
    R"({"precond": "ilut", "drop_tolerance": 0.05})",
    R"({"precond": "amg", "amg_coarse_rows": 20, "amg_precision": "double"})",
    R"({"smoother.precond": "ilu", "coarse.precond": "dense", "amg_coarse_rows": 20})",
    R"({"subdomain.precond": "dense"})",
    R"({"subdomain.precond": "ilu", "schwarz_type": "additive"})",
    R"({"precond": "dense"})",
    kMumpsBuilt ? R"({"precond": "direct"})" : R"({"precond": "dense"})",
});

Options with_op(const char* op) { return Options().set("op", op); }

class AdjointSolve : public testing::Test {
 protected:
  Random random{3, true};
  Reference a = convection(9, {0.5, 0.25});
  Column x = random.column(a.size());
};

TEST_F(AdjointSolve, EachLinearNodeAppliesItsExactAdjoint) {
  using N = Complex<double>;
  const auto matrix = distribute<Z>(a, random_partition(random, a.size()));
  const Column v = random.column(a.size());
  const auto dot = [](const Column& left, const Column& right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), Exact{}, std::plus(),
                              [](Exact l, Exact r) { return std::conj(l) * r; });
  };
  for (const char* json : kLinearPreconditioners) {
    SCOPED_TRACE(json);
    Options options = options_from(json).set("method", "gmres");
    complete_tree(options);
    Problem<N> problem(Access::state(matrix).matrix);
    resolve_options(problem, options, {});
    const auto node = make_preconditioner<N>({problem, options, {}});
    ASSERT_FALSE(node->update().obstacle);
    node->prepare_adjoint();
    node->reserve(1);
    const auto apply = [&](const Column& operand, bool is_adjoint) {
      const auto in = upload<N>(part_of(operand, matrix.first_row(), matrix.local_rows()));
      Buffer<N> out(device(), in.size());
      comm().check_errors();
      apply_either<N>(*node, is_adjoint, {in.data()}, {out.data()});
      return gather(download(out));
    };
    const Exact forward = dot(v, apply(x, false));
    EXPECT_LE(std::abs(dot(apply(v, true), x) - forward), 1e-12 * std::abs(forward));
  }
}

TEST_F(AdjointSolve, EachOpIsSolvedOnOneSetUpLong) {
  const auto matrix = distribute<Z>(a);
  std::vector<const char*> all(kLinearPreconditioners.begin(), kLinearPreconditioners.end());
  all.insert(all.end(),
             {R"({"inner.precond": "ilu"})", R"({"method": "dense"})", R"({"method": "lsqr"})"});
  for (const char* json : all) {
    SCOPED_TRACE(json);
    Solver<Z> solver(matrix, options_from(json));
    expect_right(x, solve_with(solver, matrix, a.times(x)));
    for (const char* op : {"c", "t", "n"}) {
      const Reference solved = *op == 'n' ? a : transposed(a, *op == 'c');
      const Solved found = solve_with(solver, matrix, solved.times(x), with_op(op));
      expect_right(x, found);
      EXPECT_TRUE(found.report.reused_setup);
      EXPECT_EQ(found.report.options.get("op"), op);
    }
  }
}

TEST_F(AdjointSolve, TheAdjointFollowsNewValuesLong) {
  auto matrix = distribute<Z>(a);
  const Reference next = convection(9, {2, -1});
  for (const char* json : kLinearPreconditioners) {
    SCOPED_TRACE(json);
    matrix.set_values(distribute<Z>(a));
    const Options options = options_from(json).set("method", "gmres").set("op", "c");
    Solver<Z> solver(matrix, options);
    expect_right(x, solve_with(solver, matrix, transposed(a, true).times(x)));
    matrix.set_values(distribute<Z>(next));
    const Column b = transposed(next, true).times(x);
    const Solved updated = solve_with(solver, matrix, b);
    expect_right(x, updated);
    EXPECT_LE(updated.report.iterations, 1.5 * solve(matrix, b, options).report.iterations);
  }
}

TEST_F(AdjointSolve, SymmetricAndHermitianMatricesTakeEachOp) {
  Reference symmetric = laplace2d(5);
  for (Count i = 0; i < 25; ++i) symmetric.at(i, i) += Exact(0, 1);
  const Column expected = random.column(25);
  for (const Reference& given : {symmetric, random.dominant(25, true)}) {
    for (const char* op : {"t", "c"}) {
      const Column b = transposed(given, *op == 'c').times(expected);
      expect_right(expected,
                   solve(distribute<Z>(given), b, options_for("gmres", "ilu").set("op", op)));
    }
  }
}

TEST_F(AdjointSolve, BoundaryRowsCostTheTransposeNoIterationsLong) {
  Random real(4, false);
  const Reference grid = laplace2d(20).scaled(0x1p30);
  std::vector<bool> fixed(400);
  std::fill_n(fixed.begin(), 20, true);
  for (const Imposition& way : kImpositions) {
    SCOPED_TRACE(way.name);
    const KnownSystem system = impose(grid, real.column(400), fixed, way, real);
    const auto matrix = distribute<double>(system.a);
    Solver<double> solver(matrix, options_for("auto", "amg").set("amg_coarse_rows", 30));
    const Column b = real.column(system.a.size());
    const Solved forward = solve_with(solver, matrix, b);
    const Solved adjoint = solve_with(solver, matrix, b, with_op("t"));
    expect_right(transposed(system.a, false).solve(b), adjoint);
    EXPECT_EQ(adjoint.report.method, "cg");
    EXPECT_LE(adjoint.report.iterations, 1.5 * forward.report.iterations);
  }
}

TEST_F(AdjointSolve, ATallMatrixGivesTheLeastNormSolutionOfItsAdjointLong) {
  const Reference tall = from_dense({{1, 0}, {0, 4}, {1, 4}});
  const auto matrix = distribute<double>(tall);
  // The solution of least norm lies in the range of the tall matrix.
  const Column expected = tall.times({1, 2});
  const Column b = transposed(tall, false).times(expected);
  const Partition columns = Partition::even(2, comm().size());
  const auto own =
      rounded<double>(part_of(b, columns.first(comm().rank()), columns.size(comm().rank())));
  auto found = Vectors<double>::zeros(matrix);
  const Report report = Solver<double>(matrix).solve(
      Vectors<double>::from_host(matrix, own, 1, Along::columns), found, with_op("t"));
  expect_right(expected, {report, gather(found)});
}

TEST_F(AdjointSolve, AMatrixFreeOperatorUsesItsAdjointCallback) {
  const Reference windy = convection(5);
  const auto layout = distribute<double>(windy);
  const Column expected = Random(5, false).column(25);
  Solver<double> solver(context(), layout.local_rows(), product_callback(windy));
  expect_right(expected,
               solve_with(solver, layout, transposed(windy, false).times(expected), with_op("t")));
}

TEST_F(AdjointSolve, AMissingAdjointCallbackIsRefused) {
  const Reference windy = convection(3);
  const auto layout = distribute<double>(windy);
  const Callback<double> forward{product_callback(windy).apply};
  Solver<double> free(context(), layout.local_rows(), forward);
  Solver<double> preconditioned(layout, Options(), forward);
  for (Solver<double>* solver : {&free, &preconditioned}) {
    EXPECT_CONTAINS(
        shared_error_of([&] { return solve_with(*solver, layout, Column(9, 1), with_op("t")); }),
        "adjoint callback");
  }
}

}  // namespace
}  // namespace strake::test
