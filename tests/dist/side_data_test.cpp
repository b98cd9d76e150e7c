// Tests null vectors, and a separate matrix to precondition with.
#include "dist/direct/mumps.hpp"
#include "tests/support/boundary_values.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/trees.hpp"

namespace strake::test {
namespace {

/// A⁺b, from the regular system [A Y; Nᵀ 0] for real null vectors N of A and Y of Aᵀ.
Column pseudoinverse_solution(const Reference& a, const std::vector<Column>& right,
                              const std::vector<Column>& left, Column b) {
  const Count n = a.size();
  Reference bordered(n + std::ssize(right), n + std::ssize(right));
  std::ranges::copy(a.rows, bordered.rows.begin());
  for (Count k = 0; k < std::ssize(right); ++k) {
    for (Count i = 0; i < n; ++i) {
      bordered.at(i, n + k) = left[k][i];
      bordered.at(n + k, i) = right[k][i];
    }
  }
  b.resize(bordered.size());
  return part_of(bordered.solve(b), 0, n);
}

Solver<double> solver_with_null_vectors(const Matrix<double>& matrix,
                                        const std::vector<Column>& vectors,
                                        const Options& options = {}) {
  const std::vector<double> own = distribute(matrix, vectors).to_host();
  const DenseView<const double> view{own.data(), Memory::host, matrix.local_rows(),
                                     std::ssize(vectors)};
  return Solver<double>({.matrix = &matrix, .nullspace = view}, options);
}

class NullVectors : public testing::Test {
 protected:
  Random random{1, false};
  Reference neumann = grid_laplacian({6, 5, 4}, true);
  Column ones = Column(neumann.size(), 1);
  Column b = random.column(neumann.size());
  Matrix<double> matrix = distribute<double>(neumann);
};

TEST_F(NullVectors, AnInconsistentSystemGetsItsPseudoinverseSolutionLong) {
  const Column expected = pseudoinverse_solution(neumann, {ones}, {ones}, b);
  for (const char* json :
       {"{}", R"({"precond": "amg", "amg_coarse_rows": 20})", R"({"precond": "ic"})",
        R"({"method": "gmres", "precond": "ilu"})", R"({"method": "minres"})",
        R"({"precond": "krylov"})", kMumpsBuilt ? R"({"method": "direct"})" : "{}"}) {
    SCOPED_TRACE(json);
    expect_right(expected, solve(matrix, b, options_from(json).set("nullspace", "constant")));
  }
}

TEST_F(NullVectors, TheReportSaysHowMuchOfBWasRemoved) {
  const long double mean = std::abs(std::reduce(b.begin(), b.end())) / neumann.size();
  EXPECT_NEAR(solve(matrix, b, Options().set("nullspace", "constant")).report.projection,
              static_cast<double>(mean * norm(ones) / norm(b)), 1e-15);
}

TEST_F(NullVectors, ARightHandSideInTheNullSpaceGivesZero) {
  const Solved solved = solve(matrix, scaled(ones, 0.3), Options().set("nullspace", "constant"));
  EXPECT_EQ(to_string(solved.report.status), "converged");
  EXPECT_EQ(solved.report.projection, 1);
  EXPECT_EQ(norm(solved.x), 0);
}

TEST_F(NullVectors, TheGuessLosesItsPartAlongThem) {
  auto x = distribute(matrix, {scaled(ones, 1000)});
  const Report report = Solver<double>(matrix, Options().set("nullspace", "constant"))
                            .solve(distribute(matrix, {b}), x);
  expect_right(pseudoinverse_solution(neumann, {ones}, {ones}, b), {report, gather(x)});
}

TEST_F(NullVectors, AFreeBodyTakesRigidModesThatAreNotOrthogonalLong) {
  const ElasticBody body = elastic_block({4, 2, 2}, false);
  const auto stiffness =
      distribute<double>(body.stiffness, random_partition(random, body.stiffness.size()));
  const Column load = random.column(body.stiffness.size());
  Solver<double> solver = solver_with_null_vectors(stiffness, body.rigid_modes);
  expect_right(pseudoinverse_solution(body.stiffness, body.rigid_modes, body.rigid_modes, load),
               solve_with(solver, stiffness, load));
}

TEST_F(NullVectors, ANonsymmetricMatrixProjectsOnItsLeftNullVectorLong) {
  // D·A has the constant as its null vector, and D⁻¹·1 as that of its transpose.
  for (const int seed : {2, 3}) {
    Random values(seed, false);
    Column factors(ones.size());
    Column left(ones.size());
    for (std::size_t i = 0; i < ones.size(); ++i) {
      factors[i] = 1 + values.below(4);
      left[i] = 1.0L / factors[i];
    }
    const Reference a = rescaled(factors, neumann, ones);
    Solver<double> solver(matrix, Options().set("nullspace", "constant"));
    expect_right(pseudoinverse_solution(neumann, {ones}, {ones}, b), solve_with(solver, matrix, b));
    matrix.set_values(distribute<double>(a));
    expect_right(pseudoinverse_solution(a, {ones}, {left}, b), solve_with(solver, matrix, b));
    expect_right(pseudoinverse_solution(transposed(a, false), {left}, {ones}, b),
                 solve_with(solver, matrix, b, Options().set("op", "t")));
    matrix.set_values(distribute<double>(neumann));
  }
}

TEST_F(NullVectors, AMatrixFreeOperatorTakesThem) {
  Solver<double> solver(context(), matrix.local_rows(), product_callback(neumann),
                        Options().set("nullspace", "constant"));
  expect_right(pseudoinverse_solution(neumann, {ones}, {ones}, b), solve_with(solver, matrix, b));
}

TEST_F(NullVectors, SinglePrecisionProjectsToo) {
  const Solved solved =
      solve(distribute<float>(neumann), b, Options().set("nullspace", "constant"));
  expect_right(pseudoinverse_solution(neumann, {ones}, {ones}, b), solved, 0.1);
}

TEST_F(NullVectors, AVectorThatOnlyALightRowDoesNotAnnihilateIsRefused) {
  Reference pinned = neumann.scaled(0x1p40);
  pinned.rows[0] = {{0, 1}};
  EXPECT_CONTAINS(
      shared_error_of([&] { return solver_with_null_vectors(distribute<double>(pinned), {ones}); }),
      "does not take null vector 1 to zero");
}

TEST_F(NullVectors, DependentVectorsAreRefused) {
  EXPECT_CONTAINS(shared_error_of([&] {
                    return solver_with_null_vectors(matrix, {ones, scaled(ones, 2)});
                  }),
                  "independent");
}

/// Bilinear elements, and the five-point Laplacian that is spectrally equivalent to them.
class PrecondMatrix : public testing::Test {
 protected:
  Random random{2, false};
  Reference a = diffusion_on_rectangles(12, std::identity(), std::identity());
  Reference p = laplace2d(12);
  Column x = random.column(a.size());
  Column b = a.times(x);
  Matrix<double> matrix = distribute<double>(a);
  Matrix<double> low_order = distribute<double>(p);
};

TEST_F(PrecondMatrix, ThePreconditionerIsThatOfTheOtherMatrix) {
  Solver<double> solver({.matrix = &matrix, .precond_matrix = &low_order},
                        options_for("cg", "dense"));
  EXPECT_LE(relative_error(preconditioned(solver, matrix, b), p.solve(b)), 1e-13);
}

TEST_F(PrecondMatrix, TheAnswerIsThatOfTheSystemLong) {
  for (const std::string_view precond : approximate_inverses()) {
    SCOPED_TRACE(precond);
    Solver<double> solver({.matrix = &matrix, .precond_matrix = &low_order},
                          options_for("auto", precond));
    expect_right(x, solve_with(solver, matrix, b));
  }
}

TEST_F(PrecondMatrix, AMatrixFreeOperatorGetsCgAndMultigridLong) {
  Solver<double> solver({.product = product_callback(a), .precond_matrix = &low_order},
                        options_for("auto", "amg"));
  const Solved solved = solve_with(solver, matrix, b);
  expect_right(x, solved);
  EXPECT_EQ(outline(solved.report.plan), "cg(amg(coarse:dense))");
}

TEST_F(PrecondMatrix, BoundaryRowsInBothMatricesAreSolvedExactlyLong) {
  std::vector<bool> fixed(a.size());
  std::fill_n(fixed.begin(), 12, true);
  for (const Imposition& way : {kImpositions[2], kImpositions[4], kImpositions[6]}) {
    SCOPED_TRACE(way.name);
    const KnownSystem system = impose(a, x, fixed, way, random);
    const auto other = distribute<double>(impose(p, x, fixed, way, random).a);
    Solver<double> solver({.product = product_callback(system.a), .precond_matrix = &other},
                          options_for("auto", "amg"));
    const Solved solved = solve_with(solver, matrix, system.b);
    expect_right(x, solved);
    EXPECT_LE(solved.report.iterations, 40);
    expect_right(transposed(system.a, false).solve(b),
                 solve_with(solver, matrix, b, Options().set("op", "t")));
  }
}

TEST_F(PrecondMatrix, EachMatrixFollowsItsOwnNewValues) {
  Solver<double> solver({.matrix = &matrix, .precond_matrix = &low_order},
                        options_for("cg", "dense"));
  matrix.set_values(distribute<double>(a.scaled(2)));
  expect_right(scaled(x, 0.5), solve_with(solver, matrix, b));
  EXPECT_LE(relative_error(preconditioned(solver, matrix, b), p.solve(b)), 1e-13);
  low_order.set_values(distribute<double>(p.scaled(4)));
  EXPECT_LE(relative_error(preconditioned(solver, matrix, b), p.scaled(4).solve(b)), 1e-13);
}

TEST_F(PrecondMatrix, ASingularOneDoesNotMakeTheSystemSingular) {
  p.rows[5].clear();
  const auto singular = distribute<double>(p);
  Solver<double> solver({.matrix = &matrix, .precond_matrix = &singular},
                        options_for("gmres", "dense"));
  const Report report = solve_with(solver, matrix, b).report;
  EXPECT_EQ(to_string(report.status), "zero_pivot");
  EXPECT_CONTAINS(report.message, "in the matrix to precondition with");
}

TEST_F(PrecondMatrix, AnotherSizeIsRefused) {
  const auto small = distribute<double>(laplace2d(3));
  EXPECT_CONTAINS(shared_error_of([&] {
                    return Solver<double>({.matrix = &matrix, .precond_matrix = &small});
                  }),
                  "is 9 x 9, but the system has 144 rows");
}

}  // namespace
}  // namespace strake::test
