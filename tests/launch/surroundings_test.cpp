// Tests the program in surroundings that fail it, which preloaded libraries stand for.
#include "tests/launch/program.hpp"

namespace strake::test {
namespace {

class Surroundings : public Program {
 protected:
  /// Runs strake with a library of tests/preload, and with some variables set.
  [[nodiscard]] Ran with(const std::string& library, const std::string& settings,
                         const std::string& arguments, int ranks = 1) const {
    return shell(
        fmt::format("{}env LD_PRELOAD=$(dirname \"$(command -v strake)\")/lib{}.so {} strake {}",
                    ranks > 1 ? mpirun(ranks) : "", library, settings, arguments));
  }
};

TEST_F(Surroundings, AnotherCopyOfMumpsIsNeverCalled) {
  if (strake("solve laplace2d:9 --method direct --device cpu").status != 0)
    GTEST_SKIP() << "this build has no MUMPS";
  const Ran named = with("other_copies", "", "solve laplace2d:9 --method direct --device cpu");
  EXPECT_EQ(named.status, 3);
  EXPECT_CONTAINS(named.err, "the program has loaded another copy");
  // This matrix would otherwise be factorised.
  write("a.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 1\n2 3 2\n3 1 4\n");
  EXPECT_EQ(with("other_copies", "", "solve a.mtx --device cpu", 2).status, 0);
}

TEST_F(Surroundings, AnMpiThatFailsItsFirstExchangeIsRefused) {
  for (const auto& [fault, cause] :
       {std::pair{"refused", "MPI failed"}, std::pair{"changed", "changed what it was given"}}) {
    const Ran ran = with("mpi_faults", fmt::format("STRAKE_FAULT={}", fault),
                         "solve laplace2d:9 --device cpu --json", 3);
    EXPECT_EQ(ran.json().at("error").at("code"), "unavailable") << fault;
    EXPECT_CONTAINS(ran.err, cause);
  }
}

TEST_F(Surroundings, ALoneProcessRunsInAStepOfSlurms) {
  const std::string step = "SLURM_JOBID=7 SLURM_NODELIST=a SLURM_STEP_ID=0 SLURM_STEPID=0 ";
  for (const char* tasks : {"SLURM_STEP_NUM_TASKS=1", "SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1"})
    EXPECT_EQ(shell(step + tasks + " strake solve laplace2d:9").status, 0) << tasks;
}

TEST_F(Surroundings, CopiesThatALauncherHasNotJoinedSaySo) {
  for (const char* launcher :
       {"SLURM_NODELIST=a SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4", "PMI_SIZE=4"}) {
    const Ran ran = shell(fmt::format("{} strake solve laplace2d:9 -o x.mtx", launcher));
    EXPECT_EQ(ran.status, 3) << launcher;
    EXPECT_CONTAINS(ran.err, "4 ranks were launched, but each is alone");
    EXPECT_FALSE(std::filesystem::exists(folder / "x.mtx"));
  }
}

class GpuSurroundings : public Surroundings {
 protected:
  void SetUp() override {
    if (strake("solve laplace2d:3 --transport nccl").status == 0) return;
    ASSERT_EQ(std::getenv("STRAKE_REQUIRE_GPU"), nullptr);
    GTEST_SKIP() << "it needs a GPU and NCCL";
  }

  [[nodiscard]] Ran solve_under(const std::string& fault, const std::string& flags = "",
                                int ranks = 2) const {
    return with("gpu_faults", "STRAKE_FAULT=" + fault, "solve poisson7:16 --json " + flags, ranks);
  }
};

TEST_F(GpuSurroundings, AutoTakesNcclIfItWorks) {
  const Ran ran = solve_under("none");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json().at("transport"), "nccl");
}

class FailingNccl : public GpuSurroundings, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(GpuSurroundings, FailingNccl,
                         testing::Values("id", "slices", "start", "first-sum", "wrong-sum"));

TEST_P(FailingNccl, IsLeftByAutoAndRefusedIfNamed) {
  const Ran chosen = solve_under(GetParam());
  EXPECT_EQ(chosen.status, 0) << chosen.err;
  EXPECT_EQ(chosen.json().at("transport"), "mpi");
  EXPECT_CONTAINS(chosen.err, "the transport is mpi, because NCCL does not work here");
  const Ran named = solve_under(GetParam(), "--transport nccl");
  EXPECT_EQ(named.status, 3);
  EXPECT_EQ(named.json().at("error").at("code"), "unavailable");
}

TEST_F(GpuSurroundings, NcclThatFailsInASolveEndsTheJobWithTheCause) {
  const Ran ran = solve_under("later-sum", "--peer-timeout 20");
  EXPECT_EQ(ran.status, 3);
  EXPECT_CONTAINS(ran.err, "NCCL failed on rank 1");
}

TEST_F(GpuSurroundings, AGpuWithoutMemoryPoolsIsUsed) {
  const Ran ran = solve_under("no-pools", "", 1);
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json().at("device"), "cuda");
}

TEST_F(GpuSurroundings, AGpuThatTheBuildHasNoCodeForIsLeftByAutoAndRefusedIfNamed) {
  const Ran chosen = solve_under("no-code");
  EXPECT_EQ(chosen.json().at("device"), "cpu");
  EXPECT_CONTAINS(chosen.err, "all ranks use the CPU, because this build has no code for");
  EXPECT_EQ(solve_under("no-code", "--device cuda", 1).status, 3);
}

TEST_F(GpuSurroundings, DeviceBuffersThatMpiFailsOnAreRefused) {
  const Ran ran = with("mpi_faults", "STRAKE_FAULT=all-refused",
                       "solve laplace2d:9 --transport mpi --mpi-buffers device", 2);
  EXPECT_EQ(ran.status, 3);
  EXPECT_CONTAINS(ran.err, "MPI does not work on device memory");
}

}  // namespace
}  // namespace strake::test
