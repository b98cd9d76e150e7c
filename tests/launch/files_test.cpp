// What the commands do with the files that they are given, and with standard output.
#include "tests/launch/program.hpp"

namespace strake::test {
namespace {

constexpr const char* kSolution = "%%MatrixMarket matrix array real general\n2 1\n0.5\n0.25\n";

std::string words(std::initializer_list<std::uint32_t> numbers) {
  std::string bytes;
  for (const std::uint32_t number : numbers) {
    for (const unsigned shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  }
  return bytes;
}

/// diag(2, 4), and the vector (1/2, 1/4), in double precision.
std::string petsc_matrix() {
  return words({1211216, 2, 2, 2, 1, 1, 0, 1, 0x40000000, 0, 0x40100000, 0});
}
std::string petsc_vector() { return words({1211214, 2, 0x3fe00000, 0, 0x3fd00000, 0}); }

class Files : public Program {
 protected:
  Files() { write("a.mtx", std::string(kSparse) + "2 2 2\n1 1 2\n2 2 4\n"); }

  [[nodiscard]] bool exists(const std::string& name) const {
    return std::filesystem::exists(folder / name);
  }
};

TEST_F(Files, TheScalarIsNamedWhereAPetscFileLeavesADoubt) {
  write("z.petsc", words({1211216, 2, 2, 2, 1, 1, 0, 1, 0x40400000, 0, 0x40800000, 0}));
  for (const char* command : {"solve", "check"})
    expect_error(command + std::string(" z.petsc"), 2, "--scalar real or --scalar complex");
  EXPECT_EQ(strake("info z.petsc --scalar complex --json", 2).json().at("frobenius_norm"), 5);
  EXPECT_EQ(strake("check z.petsc --scalar real").status, 0);
  write("options.json", R"({"scalar": "complex"})");
  EXPECT_EQ(strake("trsm a.mtx --rhs ones --uplo lower -o - --config options.json").out, kSolution);
  EXPECT_CONTAINS(strake("convert z.petsc - --config options.json").out, "1 1 3 0\n2 2 4 0\n");
}

TEST_F(Files, TheMatrixIsNotItsOwnRightHandSide) {
  write("a.petsc", petsc_matrix());
  expect_error("solve a.mtx --rhs a.petsc", 2, "no vector follows it", 2);
  expect_error("solve a.mtx --rhs ./a.mtx", 2, "no right-hand side");
  write("system.petsc", petsc_matrix() + petsc_vector());
  EXPECT_CONTAINS(strake("solve system.petsc --rhs system.petsc -o -").out, "2 1\n0.25\n0.0625\n");
}

TEST_F(Files, AWarningOfACutFileGoesOnceToStandardError) {
  write("cut.mtx", std::string(kSparse) + "2 2 2\n1 1 2\n2 2 4");
  const Ran ran = strake("solve cut.mtx --json", 3);
  EXPECT_EQ(ran.json().at("status"), "converged");
  const std::string warning =
      "strake: warning: cut.mtx, line 4: the file ends without a newline, so its last number may "
      "be cut short\n";
  EXPECT_CONTAINS(ran.err, warning);
  EXPECT_EQ(ran.err.find(warning), ran.err.rfind(warning));
  for (const char* command : {"check cut.mtx", "diff a.mtx cut.mtx"})
    EXPECT_CONTAINS(strake(command).err, warning);
}

TEST_F(Files, AResultHasStandardOutputToItself) {
  for (const auto& [name, ranks] : {std::pair("-", 1), {"-", 2}, {"/dev/fd/1", 2}, {"stdout", 1}}) {
    const Ran ran = strake(std::string("solve a.mtx -o ") + name, ranks);
    EXPECT_EQ(ran.out, kSolution) << name;
    EXPECT_CONTAINS(ran.err, "converged");
  }
  EXPECT_EQ(split(strake("solve a.mtx --history -").out, '\n').back().substr(0, 2), "1,");
  EXPECT_EQ(shell("strake convert a.mtx /proc/self/fd/1 | cat").out, read("a.mtx"));
  EXPECT_EQ(strake("trsm a.mtx --uplo lower -o /dev/fd/1").out, kSolution);
  EXPECT_EQ(shell("strake solve a.mtx -o - --history /dev/fd/1 | cat").out, "");
  expect_error("solve a.mtx -o /dev/fd/1", 2, "holds the report alone");
  expect_error("slice a.mtx --slices 1 --index 0 -o -", 2, "three files");
  EXPECT_EQ(strake("solve a.mtx -o /dev/null --json >/dev/null").status, 0);
}

TEST_F(Files, NoOutputDestroysAnInput) {
  const std::string matrix = read("a.mtx");
  write("options", "{}");
  write("upper.mtx", matrix);
  EXPECT_EQ(shell("ln -s a.mtx p.local.mtx && ln a.mtx a.png").status, 0);
  expect_error("slice a.mtx --slices 2 --index 0 -o p", 2, "one of the inputs", 2);
  for (const char* command : {"info a.mtx --spy a.png", "convert a.mtx options --config options",
                              "convert a.mtx ./upper.mtx --merge-upper upper.mtx"}) {
    expect_error(command, 2, "one of the inputs");
  }
  EXPECT_EQ(strake("convert a.mtx - >>a.mtx").status, 2);
  EXPECT_FALSE(exists("p.padded.mtx"));
  EXPECT_EQ(read("a.mtx"), matrix);
  EXPECT_EQ(read("options"), "{}");
}

TEST_F(Files, NoPartOfAReplacedInputIsDropped) {
  const std::string system = petsc_matrix() + petsc_vector();
  write("system.petsc", system);
  write("guesses.petsc", petsc_vector() + petsc_vector());
  EXPECT_EQ(shell("ln -s system.petsc link.petsc && gzip -k system.petsc").status, 0);
  expect_error("convert system.petsc link.petsc --drop-zeros", 2, "holds more than", 2);
  for (const char* command :
       {"convert system.petsc.gz ./system.petsc.gz", "solve a.mtx --x0 link.petsc -o system.petsc",
        "solve a.mtx --x0 guesses.petsc -o guesses.petsc"}) {
    expect_error(command, 2, "holds more than");
  }
  EXPECT_EQ(read("system.petsc"), system);

  write("noted.mtx", std::string(kSparse) + "% In metres\r\n2 2 1\n# Corner\n1 2 3\n");
  EXPECT_EQ(strake("convert noted.mtx noted.mtx --transpose", 2).status, 0);
  EXPECT_EQ(read("noted.mtx"), std::string(kSparse) + "% In metres\n% Corner\n2 2 1\n2 1 3\n");
  write("a.petsc", petsc_matrix());
  EXPECT_EQ(strake("convert a.petsc a.petsc --transpose").status, 0);
  EXPECT_EQ(read("a.petsc"), petsc_matrix());
}

TEST_F(Files, AnOutputHasTheFormatThatItsNamePromises) {
  write("z.mtx", "%%MatrixMarket matrix array complex general\n2 2\n2 4\n0 -4\n6 0\n1 1\n");
  EXPECT_EQ(strake("solve a.mtx -o x.petsc --history h.tsv", 2).status, 0);
  EXPECT_EQ(read("x.petsc"), petsc_vector());
  EXPECT_TRUE(read("h.tsv").starts_with("iteration\tresidual\t"));
  EXPECT_EQ(strake("trsm a.mtx --uplo lower --rhs z.mtx -o x.csv", 2).status, 0);
  EXPECT_EQ(read("x.csv"), "1.0+2.0j,3.0+0.0j\n0.0-1.0j,0.25+0.25j\n");
  EXPECT_EQ(strake("solve a.mtx -o x.out --history h.svg.gz").status, 0);
  EXPECT_EQ(read("x.out"), kSolution);
  EXPECT_CONTAINS(shell("gunzip <h.svg.gz").out, "<svg");
}

TEST_F(Files, ANameThatPromisesAnotherFormatIsRefusedBeforeAnyReading) {
  for (const char* command :
       {"solve none.mtx -o x.xlsx", "solve none.mtx -o x.MAT.gz", "solve none.mtx -o x.mtx.xz",
        "solve none.mtx --history x.png", "solve none.mtx --checkpoint x.mtx",
        "trtri none.mtx --uplo lower -o x.mat", "solve none.mtx -o x.h5 --server none"}) {
    expect_error(command, 2, "stands for");
  }
  expect_error("convert none.mtx x.mat", 2, "ends in .mtx");
}

TEST_F(Files, AFlagIsNotTakenForAName) {
  for (const char* command :
       {"solve a.mtx -o", "solve a.mtx --rhs", "solve a.mtx --x0", "solve a.mtx --near-nullspace",
        "solve a.mtx --history", "solve a.mtx --checkpoint", "solve a.mtx --config",
        "solve a.mtx --server", "info a.mtx --spy", "convert a.mtx b.mtx --merge-upper",
        "slice a.mtx --slices 1 --index 0 -o", "trtri a.mtx --uplo lower -o", "serve --socket",
        "status --server"}) {
    expect_error(command, 2, "a file's name is missing before '--json'");
  }
  expect_error("solve a.mtx --history -o", 2, "missing before '-o'");
  EXPECT_FALSE(exists("--json"));
  EXPECT_EQ(strake("solve a.mtx -o ./--json").status, 0);
  EXPECT_EQ(read("--json"), kSolution);
}

}  // namespace
}  // namespace strake::test
