// The flags of `strake solve` for inner solvers, transposes, null vectors and a second matrix.
#include "tests/launch/program.hpp"

namespace strake::test {
namespace {

/// The parameter is the number of ranks.
class SolveFlags : public Program, public testing::WithParamInterface<int> {
 protected:
  SolveFlags() {
    // [[2, 1], [0, 4]], and the Laplacian of a path with three nodes.
    write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n1 2 1\n2 2 4\n");
    write("path.mtx",
          "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n"
          "1 1 1\n2 1 -1\n2 2 2\n3 2 -1\n3 3 1\n");
    write("b3.txt", "2\n1\n0\n");
  }

  [[nodiscard]] nlohmann::json report(const std::string& arguments) const {
    const Ran ran = strake("solve " + arguments + " --json", GetParam());
    EXPECT_EQ(ran.status, 0) << ran.err;
    return ran.json();
  }

  /// A complex value counts as two numbers.
  void expect_solution(const std::string& arguments, const std::vector<double>& expected) const {
    ASSERT_EQ(report(arguments + " -o x.mtx").at("status"), "converged");
    std::istringstream text(read("x.mtx"));
    std::string header;
    std::getline(std::getline(text, header), header);
    const std::vector<double> x(std::istream_iterator<double>(text), {});
    ASSERT_EQ(x.size(), expected.size());
    for (std::size_t i = 0; i < x.size(); ++i) EXPECT_NEAR(x[i], expected[i], 1e-6) << i;
  }
};

INSTANTIATE_TEST_SUITE_P(Ranks, SolveFlags, testing::Values(1, 2));

TEST_P(SolveFlags, EachSetReachesTheInnerSolver) {
  const auto options =
      report("--set subdomain.precond=ilu --set subdomain.fill-level=1 laplace2d:8").at("options");
  EXPECT_EQ(options.at("subdomain.precond"), "ilu");
  EXPECT_EQ(options.at("subdomain.fill_level"), 1);
}

TEST_P(SolveFlags, SetOverridesANestedConfiguration) {
  write("options.json", R"({"subdomain": {"precond": "ilu", "fill_level": 1}})");
  const auto options =
      report("laplace2d:8 --set subdomain.fill_level=2 --config options.json").at("options");
  EXPECT_EQ(options.at("subdomain.precond"), "ilu");
  EXPECT_EQ(options.at("subdomain.fill_level"), 2);
}

TEST_P(SolveFlags, SetWithoutAValueIsRefused) {
  expect_error("solve a.mtx --set coarse.precond", 2, "--set takes PATH=VALUE", GetParam());
}

TEST_P(SolveFlags, AMisspeltPathGetsASuggestion) {
  expect_error("solve a.mtx --set corse.precond=direct", 2, "did you mean 'coarse", GetParam());
}

TEST_P(SolveFlags, TheTextReportIndentsThePlan) {
  const Ran ran = strake("solve laplace2d:8 --set subdomain.precond=ilu", GetParam());
  EXPECT_CONTAINS(ran.out, "\nplan        ");
  EXPECT_CONTAINS(ran.out, "                subdomain: ");
}

TEST_P(SolveFlags, OpSolvesWithTheTranspose) { expect_solution("a.mtx --op t", {0.5, 0.125}); }

TEST_P(SolveFlags, RowSumsAreThoseOfTheTransposeOrTheAdjoint) {
  write("z.mtx",
        "%%MatrixMarket matrix coordinate complex general\n2 2 3\n1 1 2 1\n1 2 0 1\n2 2 4 0\n");
  expect_solution("z.mtx --op t --rhs row-sums", {1, 0, 1, 0});
  expect_solution("z.mtx --op c --rhs row-sums", {1, 0, 1, 0});
}

TEST_P(SolveFlags, OpSwapsTheLengthsOfARectangularSystem) {
  // The transpose fits a line to three points.
  write("wide.mtx", "%%MatrixMarket matrix array real general\n2 3\n1\n-1\n1\n0\n1\n1\n");
  expect_solution("wide.mtx --op t --rhs b3.txt", {1, -1});
  expect_solution("wide.mtx --op t", {1, 0});
}

TEST_P(SolveFlags, TheSolutionIsOrthogonalToAConstantNullVector) {
  expect_solution("path.mtx --rhs b3.txt --nullspace constant", {1, 0, -1});
}

TEST_P(SolveFlags, TheSolutionIsOrthogonalToNullVectorsFromAFile) {
  write("null.txt", "5\n5\n5\n");
  expect_solution("path.mtx --rhs b3.txt --nullspace null.txt", {1, 0, -1});
}

TEST_P(SolveFlags, TheTextReportShowsAProjectionOnlyIfThereIsOne) {
  // The constant part of (2, 1, 0) has √(3/5) of its norm.
  EXPECT_CONTAINS(strake("solve path.mtx --rhs b3.txt --nullspace constant", GetParam()).out,
                  "projection  7.7e-01");
  EXPECT_EQ(strake("solve a.mtx", GetParam()).out.find("projection"), std::string::npos);
}

TEST_P(SolveFlags, AMisspeltNullspaceNamesTheChoices) {
  expect_error("solve path.mtx --nullspace konstant", 2, "FILE|constant|none", GetParam());
}

TEST_P(SolveFlags, ThePreconditionerIsBuiltFromPrecondMatrix) {
  // Jacobi solves a diagonal system in one step, unless it takes another matrix's diagonal.
  const std::string header = "%%MatrixMarket matrix coordinate real general\n3 3 3\n";
  write("d.mtx", header + "1 1 1\n2 2 2\n3 3 4\n");
  write("p.mtx", header + "1 1 1\n2 2 1\n3 3 1\n");
  const std::string solve = "d.mtx --method cg --precond jacobi --precond-matrix p.mtx";
  expect_solution(solve, {1, 0.5, 0.25});
  EXPECT_GE(report(solve).at("iterations"), 3);
}

TEST_P(SolveFlags, AComplexPrecondMatrixMakesTheSystemComplex) {
  write("p.mtx", "%%MatrixMarket matrix coordinate complex general\n2 2 2\n1 1 2 1\n2 2 4 0\n");
  expect_solution("a.mtx --precond-matrix p.mtx", {0.375, 0, 0.25, 0});
}

TEST_P(SolveFlags, APrecondMatrixRefusesThePartitionByEntries) {
  expect_error("solve a.mtx --precond-matrix a.mtx --partition nnz", 2, "use rows", GetParam());
}

TEST_P(SolveFlags, TheOutputMayNotReplaceAFileOfTheSystem) {
  for (const std::string flag : {"--precond-matrix", "--nullspace"})
    expect_error("solve a.mtx -o path.mtx " + flag + " path.mtx", 2, "one of the inputs",
                 GetParam());
}

}  // namespace
}  // namespace strake::test
