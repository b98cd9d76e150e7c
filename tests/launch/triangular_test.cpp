#include "tests/launch/program.hpp"

namespace strake::test {
namespace {

constexpr const char* kDense = "%%MatrixMarket matrix array real general\n";

class TriangularCommands : public Program {
 protected:
  TriangularCommands() {
    write("a.mtx", std::string(kSparse) + "3 3 6\n1 1 2\n2 1 1\n2 2 4\n3 2 2\n3 3 1\n1 3 8\n");
    write("b.txt", "2\n5\n3\n");
  }
};

TEST_F(TriangularCommands, TrsmSolvesEachVariant) {
  const Ran ran = strake("trsm a.mtx --rhs b.txt --uplo lower -o x.mtx --json", 3);
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json().at("status"), "ok");
  EXPECT_EQ(read("x.mtx"), std::string(kDense) + "3 1\n1\n1\n1\n");
  EXPECT_EQ(strake("trsm a.mtx --rhs b.txt --uplo UPPER --op t --unit-diagonal --alpha -2.5e-1 "
                   "--no-levels -o -",
                   2)
                .out,
            std::string(kDense) + "3 1\n-0.5\n-1.25\n3.25\n");
  EXPECT_CONTAINS(strake("trsm a.mtx --rhs b.txt --uplo lower --alpha 1-2i -o -").out,
                  "complex general\n3 1\n1 -2\n1 -2\n1 -2\n");
}

TEST_F(TriangularCommands, TrtriWritesTheInverseAlone) {
  for (const int ranks : {1, 4}) {
    EXPECT_EQ(strake("trtri a.mtx --uplo lower -o x.mtx --json", ranks).json().at("status"), "ok");
    write("expected.mtx", std::string(kDense) + "3 3\n0.5\n-0.125\n0.25\n0\n0.25\n-0.5\n0\n0\n1\n");
    EXPECT_EQ(strake("diff x.mtx expected.mtx").status, 0);
  }
}

TEST_F(TriangularCommands, AZeroPivotExitsWithOneAndWritesNothing) {
  write("missing.mtx", std::string(kSparse) + "3 3 2\n1 1 1\n3 3 0\n");
  write("zero.mtx", std::string(kSparse) + "3 3 3\n1 1 1\n2 2 1\n3 3 0\n");
  const auto expect_pivot = [&](const std::string& command, int ranks, int row, const char* kind) {
    const Ran ran = strake(command + " --uplo lower -o x.mtx --json", ranks);
    EXPECT_EQ(ran.status, 1);
    EXPECT_EQ(ran.json().at("status"), "zero_pivot");
    EXPECT_EQ(ran.json().at("pivot"), (nlohmann::json{{"row", row}, {"kind", kind}}));
    EXPECT_CONTAINS(ran.err, fmt::format("row {}", row));
    EXPECT_FALSE(std::filesystem::exists(folder / "x.mtx"));
  };
  expect_pivot("trsm missing.mtx --rhs b.txt", 1, 2, "structural");
  expect_pivot("trsm zero.mtx --rhs b.txt", 2, 3, "numerical");
  expect_pivot("trtri missing.mtx", 2, 2, "structural");
  expect_pivot("trtri zero.mtx", 1, 3, "numerical");
}

TEST_F(TriangularCommands, ANanGivesNan) {
  write("nan.mtx", std::string(kSparse) + "3 3 4\n1 1 2\n2 2 5\n2 3 NaN\n3 3 1\n");
  write("nan.txt", "2\n5\nnan\n");
  for (const char* command :
       {"trsm nan.mtx --rhs b.txt --op t", "trsm a.mtx --rhs nan.txt", "trtri nan.mtx"}) {
    const Ran ran = strake(std::string(command) + " --uplo upper -o -", 2);
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_CONTAINS(ran.out, "nan\n");
  }
}

TEST_F(TriangularCommands, RefuseBadUsage) {
  expect_error("trsm a.mtx --rhs b.txt -o x.mtx", 2, "--uplo is required");
  expect_error("trsm a.mtx --uplo lower --alpha 1,5 -o x.mtx", 2, "'1,5' is not a finite number");
  expect_error("trtri a.mtx --uplo lower -o a.mtx", 2, "is one of the inputs");
}

TEST_F(TriangularCommands, SolveSaysWhereItFactorisedAndHowFarItShifted) {
  EXPECT_CONTAINS(strake("solve a.mtx --method dense", 4).out,
                  "dense, lu by ScaLAPACK on the CPUs of 2 x 2 ranks");
  write("swap.mtx", std::string(kSparse) + "2 2 2\n1 2 1\n2 1 1\n");
  EXPECT_EQ(strake("solve swap.mtx --precond ilu --json").json().at("shift"), 0x1p-10);
  write("singular.mtx", std::string(kDense) + "2 2\n1\n2\n2\n4\n");
  const Ran singular = strake("solve singular.mtx --method dense --json");
  EXPECT_EQ(singular.status, 1);
  EXPECT_EQ(singular.json().at("status"), "singular");
}

}  // namespace
}  // namespace strake::test
