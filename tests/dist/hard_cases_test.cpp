// Tests small systems of the kinds that make solvers hang, crash or report false convergence.
#include <set>
#include "dist/direct/mumps.hpp"

#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

TEST(HardCase, ConvergesWithOneWayHalos) {
  Reference a = tridiagonal(97, -1, 2, 0);
  a.at(0, 96) = -0.5;
  const auto matrix = distribute<double>(a);
  for (const auto& method : kMethods<double>) {
    if (method.needs_hermitian()) continue;
    SCOPED_TRACE(method.name);
    expect_converged(a, a.row_sums(),
                     solve(matrix, a.row_sums(), options_for(method.name, "jacobi")));
  }
  for (const char* precond : {"block-jacobi", "ilu"})
    expect_converged(a, a.row_sums(), solve(matrix, a.row_sums(), options_for("gmres", precond)));
  expect_converged(a, a.row_sums(), solve(matrix, a.row_sums(), options_for("dense", "auto")));
}

TEST(HardCase, ConvergesWithEmptyRanks) {
  const Reference a = tridiagonal(12, -1, 8, -1);
  std::vector<Count> sizes(comm().size());
  sizes[1 % sizes.size()] += 7;
  sizes.back() += 5;
  const auto matrix = distribute<double>(a, Partition::from_sizes(sizes));
  for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
    expect_converged(a, a.row_sums(), solve(matrix, a.row_sums(), options));
  });
}

TEST(HardCase, ConvergesWithFewerRowsThanRanks) {
  for (const Count n : {3, 1, 0}) {
    const Reference a = tridiagonal(n, -1, 4, -1);
    const auto matrix = distribute<double>(a);
    for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
      expect_converged(a, a.row_sums(), solve(matrix, a.row_sums(), options));
    });
    for (const char* method : {"auto", "dense", kMumpsBuilt ? "direct" : "auto"})
      expect_converged(a, a.row_sums(), solve(matrix, a.row_sums(), options_for(method, "auto")));
  }
}

TEST(HardCase, TheIterationLimitReportsTheTrueResidual) {
  const Reference a = laplace2d(64);
  const auto matrix = distribute<double>(a);
  for_each_solver([&](Options options, bool /*needs_hermitian*/) {
    const Solved solved = solve(matrix, a.row_sums(), options.set("max_iterations", 2));
    EXPECT_EQ(to_string(solved.report.status), "iteration_limit");
    EXPECT_EQ(solved.report.iterations, 2);
    EXPECT_NEAR(solved.report.residual, a.residual(a.row_sums(), solved.x), 1e-14);
    // Two steps of these methods need not reduce the residual's 2-norm by much, or at all.
    const bool starts_slowly =
        std::set<std::string>{"idr", "tfqmr", "lsqr"}.contains(solved.report.method);
    EXPECT_LE(solved.report.residual, starts_slowly ? 1 : 0.5);
  });
}

TEST(HardCase, AToleranceBelowRoundingStagnatesLong) {
  Reference a(200, 200);
  for (Count face = 0; face <= 200; ++face) {
    const long double coefficient = face / 10 % 2 == 0 ? 1 : 1e10;
    if (face < 200) a.at(face, face) += coefficient;
    if (face > 0) a.at(face - 1, face - 1) += coefficient;
    if (face > 0 && face < 200) a.at(face, face - 1) = a.at(face - 1, face) = -coefficient;
  }
  const Column b(200, 1);
  const auto matrix = distribute<double>(a);
  for_each_solver([&](Options options, bool /*needs_hermitian*/) {
    const Solved solved = solve(matrix, b, options.set("rtol", 1e-14));
    EXPECT_EQ(to_string(solved.report.status), "stagnated");
    // On several ranks this pair keeps gaining digits, slowly, all the way to the floor.
    const bool creeps = options.get("method") == "fcg" && options.get("precond") == "ilut";
    EXPECT_LT(solved.report.iterations, creeps ? 20'000 : 10'000);
    EXPECT_GT(a.residual(b, solved.x), 1e-14);
    EXPECT_LE(solved.report.residual, 1);
    if (options.get("method") == "cg") {
      EXPECT_CONTAINS(solved.report.message, "the floor for this system is about");
    }
  });
}

TEST(HardCase, SinglePrecisionStagnatesAtADoublePrecisionTolerance) {
  const Reference a = tridiagonal(20, -1, 16, -1);
  const Column b = Random(1, false).column(20);
  for (const auto& method : kMethods<float>) {
    const Solved solved =
        solve(distribute<float>(a), b, options_for(method.name, "jacobi").set("rtol", 1e-12));
    EXPECT_EQ(to_string(solved.report.status), "stagnated") << method.name;
    EXPECT_CONTAINS(solved.report.message, "floor");
    EXPECT_NEAR(solved.report.residual, a.residual(b, solved.x), 1e-14);
    EXPECT_LT(solved.report.residual, 1e-6);
  }
}

TEST(HardCase, SinglePrecisionIsCheckedAgainstTheUnroundedSystem) {
  const auto check = [](const Reference& a, const Column& b, bool converges) {
    std::string a_text = "%%MatrixMarket matrix array real general\n2 2\n";
    for (const int e : {0, 1, 2, 3})
      a_text += fmt::format("{}\n", rounded<double>(a.rows[e % 2].at(e / 2)));
    const Matrix<float> matrix(Input(context(), write_file("given.mtx", a_text)));
    const std::string b_text =
        fmt::format("{}\n{}\n", rounded<double>(b[0]), rounded<double>(b[1]));
    const auto rhs =
        Vectors<float>::read(matrix, Input(context(), write_file("given.txt", b_text)));
    auto x = Vectors<float>::zeros(matrix);
    const Report report = Solver<float>(matrix, options_for("gmres", "none")).solve(rhs, x);
    EXPECT_EQ(report.status == Status::converged, converges);
    EXPECT_NEAR(report.residual / a.residual(b, gather(x)), 1, 1e-3);
  };
  check(from_dense({{0.7, 0.1}, {0.1, 0.3}}), {0.1, 0.2}, true);
  // After rounding, x = (−1, 1) would be exact.
  check(from_dense({{1, 1}, {1, 1 + 1e-7}}), {0, 0x1p-23}, false);
  // After rounding, b would be zero.
  check(from_dense({{2, 1}, {1, 2}}), {1e-50, 1e-50}, false);
  EXPECT_CONTAINS(shared_error_of([&] {
                    check(from_dense({{2, 1}, {1e-44, 3e-44}}), {1, 0}, false);
                  }),
                  "the entries in row 2 are too small for single precision");
}

TEST(HardCase, AConvergedInitialGuessIsLeftUnchanged) {
  const Reference a = laplace2d(6);
  const auto matrix = distribute<double>(a);
  const Column guess(36, 1 + 0x1p-51);
  for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
    auto x = distribute(matrix, {guess});
    const Report report =
        Solver<double>(matrix, options).solve(distribute(matrix, {a.row_sums()}), x);
    expect_converged(a, a.row_sums(), {report, gather(x)});
    EXPECT_EQ(report.iterations, 0);
    EXPECT_EQ(gather(x), guess);
  });
}

TEST(HardCase, AZeroRightHandSideAmongOthersGivesAZeroSolution) {
  const Reference a = tridiagonal(20, -1, 64, -1);
  const auto matrix = distribute<double>(a);
  const std::vector<Column> b{a.row_sums(), Column(20),
                              scaled(Random(2, false).column(20), 0x1p-100)};
  for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
    auto x = distribute(matrix, {Column(20), Column(20, 5), Column(20)});
    const Report report = Solver<double>(matrix, options).solve(distribute(matrix, b), x);
    EXPECT_EQ(to_string(report.status), "converged");
    EXPECT_EQ(gather(x, 1), Column(20));
    const double first = a.residual(b[0], gather(x, 0));
    EXPECT_NEAR(report.residual, std::max(first, a.residual(b[2], gather(x, 2))), 1e-14);
    EXPECT_LE(report.residual, 1e-8);
  });
}

/// Scales A and b by powers of two, which change no rounding, and expects the same iterations.
template <class T>
void expect_scale_free(int exponent, double rtol) {
  const Reference plain = tridiagonal(20, -1, 64, -1);
  const long double large = std::ldexp(1.0L, exponent);
  for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
    const Count iterations =
        solve(distribute<T>(plain), plain.row_sums(), options).report.iterations;
    for (const auto& [a_scale, b_scale] :
         {std::pair(1.0L, 1 / large), std::pair(large, large), std::pair(1 / large, 1 / large)}) {
      const Reference a = plain.scaled(a_scale);
      const Column b = scaled(plain.row_sums(), b_scale);
      const Solved solved = solve(distribute<T>(a), b, options);
      expect_converged(a, b, solved, rtol);
      EXPECT_EQ(solved.report.iterations, iterations);
    }
  });
}

TEST(HardCase, IterationsAreScaleInvariant) { expect_scale_free<double>(100, 1e-8); }

TEST(HardCase, IterationsAreScaleInvariantNearTheEndsOfTheRangeLong) {
  expect_scale_free<double>(800, 1e-8);
  expect_scale_free<float>(100, 1e-4);
  expect_scale_free<std::complex<float>>(100, 1e-4);
}

TEST(HardCase, AMultipleOfTheIdentityTakesOneStep) {
  const Reference a = tridiagonal(3, 0, 2, 0);
  for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
    const Solved solved = solve(distribute<double>(a), a.row_sums(), options);
    expect_converged(a, a.row_sums(), solved);
    EXPECT_EQ(solved.report.iterations, 1);
  });
}

TEST(HardCase, GmresSolvesAPermutationMatrix) {
  const Reference a = from_dense({{0, 1}, {1, 0}});
  const auto matrix = distribute<double>(a);
  expect_converged(a, {1, 0}, solve(matrix, {1, 0}, options_for("gmres", "none")));
}

TEST(HardCase, CgAndBicgstabReportBreakdownOnAPermutationMatrix) {
  const auto matrix = distribute<double>(from_dense({{0, 1}, {1, 0}}));
  for (const char* method : {"bicgstab", "cg"}) {
    const Solved solved = solve(matrix, {1, 0}, options_for(method, "none"));
    EXPECT_EQ(to_string(solved.report.status), "breakdown");
    EXPECT_CONTAINS(solved.report.message, "gmres");
    EXPECT_EQ(solved.x, Column(2));
  }
}

TEST(HardCase, CgSuggestsGmresForAnIndefiniteMatrix) {
  const Reference indefinite = tridiagonal(30, -1, 1, -1);
  const Column b = Random(3, false).column(30);
  const Options options = options_for("cg", "jacobi").set("max_iterations", 30);
  const Solved solved = solve(distribute<double>(indefinite), b, options);
  EXPECT_EQ(to_string(solved.report.status), "breakdown");
  EXPECT_CONTAINS(solved.report.message, "definite one; try the method gmres");
}

TEST(HardCase, CgSuggestsBicgstabForANonsymmetricMatrix) {
  const Reference nonsymmetric = tridiagonal(30, -3, 1, 1);
  const Column b = Random(3, false).column(30);
  const Options options = options_for("cg", "jacobi").set("max_iterations", 30);
  const Solved solved = solve(distribute<double>(nonsymmetric), b, options);
  EXPECT_NE(solved.report.status, Status::converged);
  EXPECT_CONTAINS(solved.report.message, "not symmetric, as cg needs; try the method bicgstab");
  EXPECT_LE(nonsymmetric.residual(b, solved.x), 1);
}

// The tests fill new memory with NaN, so this also detects reads of uninitialised memory.
TEST(HardCase, RepeatedSetUpsGiveTheSameBits) {
  Random random(4, false);
  const Reference a = random.dominant(5000, true);
  const Column b = random.column(5000);
  for_each_solver([&](Options options, bool /*needs_hermitian*/) {
    const Solved first = solve(distribute<double>(a), b, options.set("rtol", 1e-4));
    expect_converged(a, b, first, 1e-4);
    for (int again = 0; again < 4; ++again)
      EXPECT_TRUE(solve(distribute<double>(a), b, options).x == first.x);
  });
}

}  // namespace
}  // namespace strake::test
