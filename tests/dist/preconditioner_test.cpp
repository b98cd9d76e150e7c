// Tests each preconditioner against its definition. One step of GMRES gives a multiple of M⁻¹·b.
#include "tests/support/preconditioning.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

template <class T>
void expect_direction(const Matrix<T>& matrix, const Column& b, Options options,
                      const Column& expected) {
  const Solved solved = solve(matrix, b, options.set("max_iterations", 1).set("batch", 1));
  EXPECT_EQ(solved.report.shift, 0);
  Exact product = 0;
  for (std::size_t i = 0; i < b.size(); ++i) product += std::conj(solved.x[i]) * expected[i];
  Column multiple = solved.x;
  for (Exact& value : multiple) value *= product / std::pow(norm(solved.x), 2);
  EXPECT_LE(relative_error(multiple, expected), 30 * kUnit<T>) << options.to_json();
}

std::vector<Count> starts_of(const Partition& rows) {
  std::vector<Count> starts{0};
  for (int rank = 0; rank < rows.ranks(); ++rank) starts.push_back(rows.end(rank));
  return starts;
}

/// Returns a barely dominant matrix with no fixed unknown, so every dropped entry has an effect.
Reference weakly_dominant(Random& random, Count n, int longest, bool is_hermitian) {
  Reference a = random.sparse(n, n, longest, n);
  for (Count i = 0; i < n; ++i) a.at(i, (i + n / 2) % n) = 1;
  for (Count i = 0; i < n && is_hermitian; ++i) {
    for (const auto& [j, value] : std::map(a.rows[i])) a.at(j, i) = std::conj(value);
  }
  for (Count i = 0; i < n; ++i) {
    long double sum = 1;
    for (const auto& [j, value] : a.rows[i]) sum += j != i ? std::abs(value) : 0;
    a.at(i, i) = std::ceil(sum);
  }
  return a;
}

template <class T>
class KernelPreconditioners : public testing::Test {};
TYPED_TEST_SUITE(KernelPreconditioners, PublicScalars);

TYPED_TEST(KernelPreconditioners, IluAndIcMatchTheReferenceWithFillAndOverlap) {
  using T = TypeParam;
  Random random(sizeof(T) + kComplexScalar<T>, kComplexScalar<T>);
  for (int trial = 0; trial < 8; ++trial) {
    IncompleteRecipe recipe{
        trial % 2 == 0, static_cast<int>(random.below(4)), trial % 3, random.below(2) == 0, {}};
    if (trial >= 6) recipe.sweeps = 1 + random.below(3);
    const Count n = 20 + random.below(trial < 2 ? 400 : 60);
    const Reference a = weakly_dominant(random, n, trial / 2 == 1 ? 70 : 4, recipe.is_cholesky);
    const Partition rows = random_partition(random, n);
    const Column b = random.column(n);
    Options options = options_for("gmres", recipe.is_cholesky ? "ic" : "ilu")
                          .set("fill_level", recipe.fill_level)
                          .set("overlap", recipe.overlap)
                          .set("ordering", recipe.is_multicolour ? "multicolour" : "natural");
    if (recipe.sweeps) options.set("sweeps", *recipe.sweeps);
    expect_direction(distribute<T>(a, rows), b, options,
                     naive_incomplete(a, starts_of(rows), recipe, b));
  }
}

TYPED_TEST(KernelPreconditioners, BlockJacobiMatchesTheReference) {
  using T = TypeParam;
  Random random(2, kComplexScalar<T>);
  for (const Count size : {1, 3, 32}) {
    const Reference a = weakly_dominant(random, 70, 30, false);
    const Partition rows = random_partition(random, 70);
    const Column b = random.column(70);
    expect_direction(
        distribute<T>(a, rows), b,
        options_for("gmres", "block-jacobi").set("block_size", static_cast<double>(size)),
        naive_block_jacobi(a, starts_of(rows), size, b));
  }
}

TYPED_TEST(KernelPreconditioners, FsaiMatchesTheReferenceOnAnyPartition) {
  using T = TypeParam;
  Random random(3, kComplexScalar<T>);
  for (const int longest : {4, 80}) {
    const Reference a = weakly_dominant(random, 90, longest, true);
    const Column b = random.column(90);
    expect_direction(distribute<T>(a, random_partition(random, 90)), b,
                     options_for("gmres", "fsai"), naive_fsai(a, 32, b));
  }
}

TEST(KernelPreconditioner, ChebyshevMatchesItsPolynomialOnTheEstimatedInterval) {
  // D⁻¹A has the eigenvalues 1/4 and 7/4, so Lanczos finds both. The interval is 5% longer.
  Reference a(20, 20);
  for (Count i = 0; i < 20; ++i) {
    a.at(i, i) = 4;
    a.at(i, 19 - i) = 3;
  }
  const Column b = Random(4, false).column(20);
  for (const int degree : {1, 4}) {
    const auto chebyshev = [&](long double eigenvalue) {
      const Exact place = (1.75L * 1.05L + 0.25L - 2 * eigenvalue) / (1.75L * 1.05L - 0.25L);
      return std::cos(static_cast<long double>(degree + 1) * std::acos(place));
    };
    const auto polynomial = [&](long double at) {
      return (1.0L - chebyshev(at) / chebyshev(0)) / at;
    };
    Column expected(20);
    for (Count i = 0; i < 20; ++i)
      expected[i] = polynomial(1.75) * (b[i] + b[19 - i]) + polynomial(0.25) * (b[i] - b[19 - i]);
    expect_direction(distribute<double>(a), b,
                     options_for("gmres", "chebyshev").set("degree", degree), expected);
  }
}

TEST(Preconditioners, BlockJacobiPivotsWithinABlockButNotAcrossBlocks) {
  Reference a(12, 12);
  for (Count i = 0; i < 12; ++i) a.at(i, i ^ 1) = static_cast<long double>(1 + i);
  const auto matrix = distribute<double>(a, Partition::from_sizes([] {
                                           std::vector<Count> sizes(comm().size());
                                           sizes.front() += 4;
                                           sizes.back() += 8;
                                           return sizes;
                                         }()));
  const Solved solved =
      solve(matrix, a.row_sums(), options_for("gmres", "block-jacobi").set("block_size", 2));
  expect_converged(a, a.row_sums(), solved);
  EXPECT_EQ(solved.report.iterations, 1);
  const Report odd =
      solve(matrix, a.row_sums(), options_for("gmres", "block-jacobi").set("block_size", 3)).report;
  EXPECT_EQ(to_string(odd.status), "zero_pivot");
  EXPECT_CONTAINS(odd.message, "block of row 3,");
}

TEST(Preconditioners, BlockJacobiDetectsTheBlockSize) {
  const Matrix<double> elastic(Input(context(), "elasticity3d:4"));
  const Options options = options_for("auto", "block-jacobi").set("max_iterations", 0);
  EXPECT_EQ(solve(elastic, Column(elastic.rows(), 1), options).report.options.get("block_size"),
            "3");
}

TEST(Preconditioners, IluIsExactWithFullFillAndOverlap) {
  const Reference a = laplace2d(7);
  const Solved solved = solve(distribute<double>(a), a.row_sums(),
                              residual_only(options_for("gmres", "ilu"), a.row_sums())
                                  .set("fill_level", 100)
                                  .set("overlap", 100));
  expect_converged(a, a.row_sums(), solved, 1e-14);
  EXPECT_EQ(solved.report.iterations, 1);
}

TEST(HardCase, IluFillsInAZeroOrMissingDiagonal) {
  Reference a = from_dense({{2, 1}, {1, 0}});
  for (const bool is_stored : {false, true}) {
    if (is_stored) a.at(1, 1) = 0;
    const auto matrix = distribute<double>(a);
    for (const char* ordering : {"natural", "multicolour"}) {
      const Solved solved =
          solve(matrix, a.row_sums(), options_for("auto", "ilu").set("ordering", ordering));
      expect_converged(a, a.row_sums(), solved);
      EXPECT_EQ(solved.report.shift, 0);
    }
  }
}

TEST(HardCase, JacobiAndChebyshevReportAZeroOrMissingDiagonal) {
  Reference a = from_dense({{2, 1}, {1, 0}});
  for (const bool is_stored : {false, true}) {
    if (is_stored) a.at(1, 1) = 0;
    const auto matrix = distribute<double>(a);
    for (const char* precond : {"jacobi", "chebyshev"}) {
      const Report report = solve(matrix, a.row_sums(), options_for("auto", precond)).report;
      EXPECT_EQ(to_string(report.status), "zero_pivot");
      EXPECT_CONTAINS(report.message, "row 2,");
    }
  }
}

TEST(Preconditioners, ShiftTheDiagonalAfterABadPivotAndReportTheShift) {
  const auto expect_shift = [](const Reference& a, const char* method, const char* precond) {
    const Solved solved =
        solve(distribute<double>(a), a.row_sums(),
              options_for(method, precond).set("overlap", 2).set("ordering", "natural"));
    expect_converged(a, a.row_sums(), solved);
    return solved.report.shift;
  };
  // Kershaw's matrix is definite, yet its incomplete Cholesky needs a shift of 2/√3 − 1.
  const Reference kershaw =
      from_dense({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}});
  EXPECT_EQ(expect_shift(kershaw, "cg", "ic"), 0.25);
  EXPECT_EQ(expect_shift(kershaw.scaled(-1), "cg", "ic"), 0.25);
  EXPECT_EQ(expect_shift(from_dense({{0, 1}, {1, 0}}), "gmres", "ilu"), 0x1p-10);
  EXPECT_EQ(expect_shift(from_dense({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), "gmres", "ilu"), 0x1p-10);
  EXPECT_EQ(expect_shift(from_dense({{1, 3}, {3, 1}}), "gmres", "fsai"), 4);
}

TEST(Preconditioners, ReportAZeroPivotThatNoShiftRemoves) {
  Reference a = tridiagonal(9, 0, 4, 0);
  a.at(4, 5) = a.at(5, 4) = 1;
  a.at(3, 6) = 1;
  a.rows[6].clear();
  for (const char* precond : {"ilu", "ic", "fsai"}) {
    const Report report = solve(distribute<double>(a), a.row_sums(),
                                options_for("gmres", precond).set("ordering", "multicolour"))
                              .report;
    EXPECT_EQ(to_string(report.status), "zero_pivot");
    EXPECT_CONTAINS(report.message, "row 7 ");
  }
}

TEST(Preconditioners, AcceptAnArrowMatrixOnlyWithoutFill) {
  constexpr Count kOrder = 50'000;
  Reference a = tridiagonal(kOrder, 0, 4, 0);
  for (Count i = 1; i < kOrder; ++i) a.at(0, i) = a.at(i, 0) = 0x1p-10;
  const auto matrix = distribute<double>(a);
  for (const char* precond : {"ilu", "ic", "fsai"})
    expect_converged(a, a.row_sums(), solve(matrix, a.row_sums(), options_for("auto", precond)));
  const Options filling =
      options_for("auto", "ilu").set("fill_level", 1).set("ordering", "natural");
  EXPECT_CONTAINS(shared_error_of([&] { const Solver<double> solver(matrix, filling); }),
                  "a lower fill_level");
}

TEST(Preconditioners, ChooseMulticolourOrderingOnAGpuWhenLevelsAreMany) {
  const auto ordering = [](const Reference& a, const char* precond) {
    return solve(distribute<double>(a), a.row_sums(),
                 options_for("auto", precond).set("max_iterations", 0))
        .report.options.get("ordering");
  };
  const std::string for_many_levels =
      device().backend() == Backend::cpu ? "natural" : "multicolour";
  EXPECT_EQ(ordering(laplace2d(40), "ic"), for_many_levels);
  EXPECT_EQ(ordering(laplace2d(40), "ilu"), "natural");
  EXPECT_EQ(ordering(laplace2d(200), "ilu"), for_many_levels);
  EXPECT_EQ(ordering(tridiagonal(2000, -1, 4, -1), "ic"), "natural");
}

TEST(Preconditioners, NeedFewerIterationsThanJacobiLong) {
  const Reference a = laplace2d(40);
  const auto matrix = distribute<double>(a);
  const Column b = Random(6, false).column(a.size());
  const auto iterations = [&](const char* precond) {
    const Solved solved = solve(matrix, b, residual_only(options_for("auto", precond), b));
    expect_converged(a, b, solved);
    return static_cast<double>(solved.report.iterations);
  };
  const double plain = iterations("jacobi");
  EXPECT_LT(iterations("block-jacobi"), 0.9 * plain);
  EXPECT_LT(iterations("chebyshev"), 0.35 * plain);
  for (const char* precond : {"fsai", "ic", "ilu"})
    EXPECT_LT(iterations(precond), 0.6 * plain) << precond;
}

TEST(Preconditioners, ChebyshevConvergesWithAnOutlyingEigenvalue) {
  constexpr Count kOrder = 60;
  Reference a(kOrder, kOrder);
  for (Count i = 0; i < kOrder; ++i) {
    for (Count j = 0; j < kOrder; ++j) a.at(i, j) = i == j ? 1 : 0.875;
  }
  const Column b = Random(7, false).column(kOrder);
  expect_converged(
      a, b, solve(distribute<double>(a), b, options_for("cg", "chebyshev").set("degree", 1)));
}

}  // namespace
}  // namespace strake::test
