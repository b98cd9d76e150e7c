#include "tests/launch/program.hpp"
#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

class CommandLine : public Program {
 protected:
  CommandLine() {
    write("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 2\n2 2 4\n");
  }
};

TEST_F(CommandLine, ReportsOnceWithEveryKey) {
  const Ran ran = strake("solve Poisson7:6 --json", 3);
  EXPECT_EQ(ran.status, 0) << ran.err;
  const auto report = ran.json();
  const nlohmann::json expected{
      {"status", "converged"}, {"rows", 216},         {"nnz", 1296},           {"ranks", 3},
      {"method", "cg"},        {"precond", "jacobi"}, {"reused_setup", false}, {"resumed", false}};
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(report.at(key), value) << key;
  EXPECT_LE(report.at("residual"), 1e-8);
  for (const char* phase : {"read", "setup", "solve"}) EXPECT_GT(report.at("seconds").at(phase), 0);
  for (const char* key : {"device", "transport"}) {
    EXPECT_NE(report.at(key), "auto");
    EXPECT_EQ(report.at(key), report.at("options").at(key));
  }
}

TEST_F(CommandLine, TakesAReportsOptionsAsItsConfiguration) {
  const auto first =
      strake("solve convdiff3d:6 --method gmres --restart 7 --precision single --json").json();
  write("options.json", first.at("options").dump());
  const auto second = strake("solve convdiff3d:6 --config options.json --json").json();
  EXPECT_EQ(first.at("options").at("rtol"), 1e-4);
  EXPECT_EQ(second.at("options"), first.at("options"));
  EXPECT_EQ(second.at("residual"), first.at("residual"));
  EXPECT_EQ(strake("solve convdiff3d:6 --method bicgstab --config options.json --json")
                .json()
                .at("method"),
            "bicgstab");
}

TEST_F(CommandLine, WritesTheSolutionForEachKindOfRightHandSide) {
  const auto solution = [&](const std::string& flags, int ranks) {
    EXPECT_EQ(strake("solve a.mtx -o x.mtx " + flags, ranks).status, 0) << flags;
    return read("x.mtx").substr(std::string("%%MatrixMarket matrix array ").size());
  };
  write("b.txt", "2 6\n8 4\n");
  write("z.mtx", "%%MatrixMarket matrix array complex general\n2 1\n2 4\n0 -4\n");
  EXPECT_EQ(solution("", 3), "real general\n2 1\n0.5\n0.25\n");
  EXPECT_EQ(solution("--rhs row-sums", 1), "real general\n2 1\n1\n1\n");
  EXPECT_EQ(solution("--rhs z.mtx", 1), "complex general\n2 1\n1 2\n0 -1\n");
  EXPECT_EQ(solution("--rhs b.txt", 2), "real general\n2 2\n1\n2\n3\n1\n");
  EXPECT_EQ(strake("solve a.mtx --rhs b.txt --x0 x.mtx -o x.mtx --json").json().at("iterations"),
            0);
  EXPECT_EQ(strake("solve a.mtx --rhs random --repeat 3 --json").json().at("iterations"), 1);
}

TEST_F(CommandLine, AppendsTheSolutionToARedirectedOutput) {
  write("log", "earlier\n");
  EXPECT_EQ(strake("solve a.mtx -o - >>log").status, 0);
  EXPECT_EQ(read("log"), "earlier\n%%MatrixMarket matrix array real general\n2 1\n0.5\n0.25\n");
  expect_error("solve a.mtx -o /dev/stdout", 2, "holds the report alone");
}

TEST_F(CommandLine, ExitsWithOneAndTheBestIterateAtALimit) {
  const Ran ran = strake(
      "solve laplace2d:64 --rhs row-sums --method cg --max-iterations 2 -o x.mtx.gz --json", 2);
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json().at("status"), "iteration_limit");
  const Ran checked =
      strake("solve laplace2d:64 --rhs row-sums --max-iterations 0 --x0 x.mtx.gz --json");
  EXPECT_NEAR(checked.json().at("residual"), ran.json().at("residual"), 1e-14);
}

TEST_F(CommandLine, GivesTheSameBitsInTenRuns) {
  std::string first;
  for (int run = 0; run < 10; ++run) {
    EXPECT_EQ(strake("solve hetero3d:20 --rtol 1e-2 --rhs row-sums -o x.mtx", 2).status, 0);
    if (run == 0) first = read("x.mtx");
    EXPECT_TRUE(read("x.mtx") == first);
  }
}

TEST_F(CommandLine, SolvesACantileverFromAFile) {
  const ElasticBody body = cantilever({20, 4, 4});
  const Reference& a = body.stiffness;
  std::string entries = fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n",
                                    a.size(), a.entries());
  std::string modes;
  for (std::int64_t i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i])
      entries += fmt::format("{} {} {}\n", i + 1, j + 1, static_cast<double>(value.real()));
    for (const Column& mode : body.rigid_modes)
      modes += fmt::format("{} ", static_cast<double>(mode[i].real()));
    modes += "\n";
  }
  write("beam.mtx", entries);
  write("modes.txt", modes);
  EXPECT_EQ(strake("solve beam.mtx --rhs row-sums", 2).status, 0);
  expect_error("solve beam.mtx --near-nulspace modes.txt", 2, "did you mean '--near-nullspace'?");
  expect_error("solve a.mtx --near-nullspace modes.txt", 2, "modes.txt");

  const std::string with_modes = "solve beam.mtx --rhs row-sums --near-nullspace modes.txt";
  const auto report = strake(with_modes + " --json", 2).json();
  EXPECT_EQ(report.at("status"), "converged");
  EXPECT_LE(report.at("iterations"), 35);
  EXPECT_EQ(report.at("multigrid").at("levels").at(0).at("nnz"), a.entries());
  EXPECT_GT(report.at("multigrid").at("seconds").at("products"), 0);
  EXPECT_CONTAINS(strake(with_modes).out, "multigrid   complexity 1.");
}

TEST_F(CommandLine, FitsALineByLeastSquares) {
  write("line.mtx", "%%MatrixMarket matrix array real general\n3 2\n1\n1\n1\n-1\n0\n1\n");
  write("b.txt", "1\n0\n5\n");
  const auto report = strake("solve line.mtx --rhs b.txt -o x.mtx --repeat 2 --json", 2).json();
  EXPECT_EQ(report.at("status"), "converged");
  EXPECT_NEAR(report.at("residual"), std::sqrt(6.0 / 26), 1e-12);
  const std::vector<std::string> lines = split(read("x.mtx"), '\n');
  EXPECT_EQ(lines.at(1), "2 1");
  for (const int line : {2, 3}) EXPECT_NEAR(std::stod(lines.at(line)), 2, 1e-12);
  EXPECT_EQ(strake("solve line.mtx --rhs b.txt --x0 x.mtx --json", 3).json().at("iterations"), 0);
}

TEST_F(CommandLine, ListsItsAttemptsAndWritesTheirHistory) {
  std::string beam = "%%MatrixMarket matrix coordinate real symmetric\n900 900 2697\n";
  for (int i = 1; i <= 900; ++i) {
    for (int k = 0; k < std::min(i, 3); ++k)
      beam += fmt::format("{} {} {}\n", i, i - k, std::array{6, -4, 1}[k]);
  }
  write("beam.mtx", beam);
  const std::string solve = "solve beam.mtx --rhs row-sums --no-direct --history ";
  const auto report = strake(solve + "h.csv --json").json();
  EXPECT_EQ(report.at("options").at("no_direct"), true);
  ASSERT_EQ(report.at("attempts").size(), 2);
  EXPECT_CONTAINS(report.at("attempts").at(0).at("reason").get<std::string>(), "not on course");
  const std::vector<std::string> lines = split(read("h.csv"), '\n');
  EXPECT_EQ(lines.size(), 3 + report.at("iterations").get<std::size_t>());
  EXPECT_EQ(lines.at(0), "iteration,residual,column,attempt,method,precond");
  EXPECT_EQ(lines.at(1), "0,1.000000e+00,1,1,cg,jacobi");
  EXPECT_TRUE(lines.back().ends_with(",1,2,cg,ilut"));

  EXPECT_CONTAINS(strake(solve + "h.SVG", 2).out,
                  "attempt 2   cg + ilut, moved to one rank, drop tolerance 0.0001");
  for (const char* part :
       {"<svg xmlns", "<polyline", ">1: cg + jacobi<", ">2: cg + ilut<", "</svg>"})
    EXPECT_CONTAINS(read("h.SVG"), part);
  expect_error(solve + "missing/h.csv", 2, "folder does not exist", 2);
  expect_error(solve + "./beam.mtx", 2, "one of the inputs");
  expect_error(solve + "new.mtx -o ./new.mtx", 2, "named twice");
}

TEST_F(CommandLine, DescribesAMatrix) {
  const nlohmann::json expected{{"rows", 2},          {"cols", 2},
                                {"nnz", 2},           {"frobenius_norm", std::sqrt(20.0)},
                                {"symmetric", true},  {"hermitian", true},
                                {"zero_diagonals", 0}};
  for (const Ran& ran :
       {strake("info a.mtx --json", 4), shell("gzip <a.mtx | strake info /dev/stdin --json"),
        shell("cp a.mtx poisson7:9; strake --json info poisson7:9")}) {
    nlohmann::json info = ran.json();
    EXPECT_EQ(info.erase("structure"), 1U);
    EXPECT_EQ(info, expected);
  }
  EXPECT_CONTAINS(strake("info a.mtx").out, "symmetric       true\n");
}

TEST_F(CommandLine, RefusesBadUsage) {
  write("typo.json", R"({"metod": "cg"})");
  expect_error("", 2, "give one of the commands solve, info");
  expect_error("sovle a.mtx", 2, "there is no command 'sovle'");
  expect_error("solve", 2, "give a MATRIX");
  expect_error("solve a.mtx b.mtx", 2, "does not take 'b.mtx'");
  expect_error("solve a.mtx --max-iteratons 5", 2, "did you mean '--max-iterations'?", 2);
  expect_error("solve a.mtx --method gmers", 2, "did you mean 'gmres'?");
  expect_error("solve a.mtx --repeat 0", 2, "--repeat");
  expect_error("solve a.mtx --rhs rowsums", 2, "ones|row-sums|random");
  expect_error("solve a.mtx --config typo.json", 2, "typo.json: there is no option 'metod'", 2);
  expect_error("solve a.mtx --config /dev/zero", 2, "longer than the limit");
  expect_error("solve /dev/zero", 2, "binary data in no format");
  expect_error("solve a.mtx --device cpu --transport nccl", 2, "needs the device cuda");
  expect_error("solve a.mtx -o ./a.mtx", 2, "one of the inputs", 2);
}

TEST_F(CommandLine, KeepsAnOddPathAsText) {
  const Ran ran = strake("info $'q\"{}\\xff\\n.mtx' --json");
  EXPECT_CONTAINS(ran.json().at("error").at("message").get<std::string>(),
                  "q\"{}\xef\xbf\xbd\n.mtx");
}

TEST_F(CommandLine, ExitsWithThreeWhenTheEnvironmentFails) {
  write("x.mtx", "older");
  expect_error("solve poisson7:40 --memory-limit 1M -o x.mtx", 3, "out of memory", 2);
  expect_error("solve a.mtx -o /dev/full", 3,
               "No space left on device; the solve had ended as converged");
  EXPECT_EQ(read("x.mtx"), "older");
  EXPECT_EQ(shell("strake info a.mtx >/dev/full").status, 3);
  const Ran no_gpu = shell("CUDA_VISIBLE_DEVICES= strake solve a.mtx --device cuda --json");
  EXPECT_EQ(no_gpu.status, 3);
  EXPECT_EQ(no_gpu.json().at("error").at("code"), "unavailable");
  EXPECT_EQ(shell("CUDA_VISIBLE_DEVICES= strake solve a.mtx --json").json().at("device"), "cpu");
}

TEST_F(CommandLine, KnowsOfAMissingFolderBeforeTheSolve) {
  const Ran ran = strake("solve laplace2d:64 --progress -o missing/x.mtx", 2);
  EXPECT_EQ(ran.status, 2);
  EXPECT_CONTAINS(ran.err, "folder does not exist");
  EXPECT_EQ(ran.err.find("iteration"), std::string::npos);
}

TEST_F(CommandLine, EndsWhenARankIsStuck) {
  // The first rank waits for ever to open a pipe that nobody writes to.
  const Ran ran = shell("mkfifo stuck; " + mpirun(2) + "strake solve stuck --peer-timeout 3");
  EXPECT_EQ(ran.status, 3);
  EXPECT_CONTAINS(ran.err, "lost or stuck");
}

TEST_F(CommandLine, ShowsProgressOnATerminalOnly) {
  EXPECT_EQ(strake("solve laplace2d:32").err, "");
  EXPECT_CONTAINS(strake("solve laplace2d:32 --progress").err, "estimated residual");
  EXPECT_CONTAINS(shell("script -qec 'strake solve laplace2d:32' /dev/null").out, "\riteration ");
}

TEST_F(CommandLine, HasEveryFlagOfItsHelpInTheManual) {
  const Ran help = shell(
      "set -e; for c in solve info print check convert diff slice trsm trtri; do strake $c --help; "
      "done");
  EXPECT_EQ(help.status, 0);
  const std::string manual = contents_of(STRAKE_MANUAL);
  int flags = 0;
  std::istringstream words(help.out);
  for (std::string word; words >> word;) {
    if (!word.starts_with("--")) continue;
    EXPECT_CONTAINS(manual, "`" + word);
    ++flags;
  }
  EXPECT_GT(flags, 15);
}

TEST_F(CommandLine, BenchChecksEveryRoutine) {
  const std::vector<std::pair<std::string, std::size_t>> runs{
      {"axpy -n 1,1000:3000:1000 --type sdcz", 16},
      {"spmv LAPLACE2D 20 skewed:3000 cloud3d -n 5,6 --type sz", 8},
      {"axpy 100 --columns 7 --type c", 1},
      {"spmv elasticity3d:4 --format all", 14},
      {"convert cloud3d:5 --format all --type sz", 28},
      {"check cloud3d:5 --format all", 7},
      {"trsm cloud3d:5 --uplo upper --op c --columns 3 --type sz", 2},
      {"trtri 1 130 --unit-diagonal --type dc", 4},
      {"precond hetero3d:5", 8},
      {"cg poisson7:6 --columns 3", 1},
      {"auto . elasticity3d:3 --no-direct", 1 + 1},
      {"refresh poisson7:14", 1},
      {"scale poisson7:14 --transport mpi", 1},
      {"cg poisson7:6", 1},
      {"solve convdiff3d:6 hetero3d:4 --type dc", 4},
      {"sweep poisson7:6", 4},
      {"read 1e5", 1}};
  for (const int ranks : {1, 2}) {
    for (const auto& [arguments, rows] : runs) {
      const Ran ran = shell(mpirun(ranks) + "strake-bench " + arguments + " --repeats 1 --json");
      EXPECT_EQ(ran.status, 0) << arguments << ran.err;
      EXPECT_EQ(ran.json().at("rows").size(), rows) << arguments;
    }
  }
  // The bench checks in plain arithmetic, which a solution swollen with null vectors fails.
  if (const auto singular = data_folder() / "matrices/zenios.mtx.gz";
      std::filesystem::exists(singular)) {
    for (const char* flag : {"", " --no-direct"})
      EXPECT_EQ(shell("strake-bench auto --repeats 1 '" + singular.string() + "'" + flag).status,
                0);
  }
  const Ran unfinished = shell("strake-bench solve poisson7:8 --max-iterations 1 --repeats 1");
  EXPECT_EQ(unfinished.status, 1);
  EXPECT_CONTAINS(unfinished.out, "failed");
}

}  // namespace
}  // namespace strake::test
