#include "dist/runtime/findings.hpp"

#include "tests/support/world.hpp"

namespace strake::test {
namespace {

/// Returns the advice for two ranks on one host, with a GPU and four cores each, after `change`.
std::string advice_after(const std::function<void(std::vector<RankFacts>&)>& change) {
  std::vector<RankFacts> ranks(2);
  for (int r = 0; r < 2; ++r) {
    ranks[r] = {Words("node"),
                CoreSet(0xfU << (4 * r)),
                8,
                4,
                2,
                2,
                Words("GPU"),
                {static_cast<char>(r)},
                Words("1"),
                Words("MPI 4"),
                13000,
                13000,
                22803,
                22803};
  }
  change(ranks);
  std::string text;
  for (const Advice& piece : advice_on(ranks))
    text += (piece.is_fault ? "fault: " : "") + piece.text;
  return text;
}

TEST(HostDoctor, GivesNoAdviceOnASoundConfiguration) {
  EXPECT_EQ(advice_after([](auto& /*ranks*/) {}), "");
}

TEST(HostDoctor, ReportsASharedGpu) {
  EXPECT_CONTAINS(advice_after([](auto& ranks) { ranks[1].gpu_identity = {}; }),
                  "2 ranks share 1 GPU");
}

TEST(HostDoctor, ReportsIdleGpus) {
  EXPECT_CONTAINS(advice_after([](auto& ranks) { ranks[0].visible_gpus = 8; }),
                  "6 of its 8 GPUs are idle");
}

TEST(HostDoctor, ReportsSharedCores) {
  EXPECT_CONTAINS(advice_after([](auto& ranks) { ranks[0].cores = ranks[1].cores = 4; }),
                  "2 ranks share the core(s) 2,");
}

TEST(HostDoctor, ReportsDifferentMpiLibraries) {
  EXPECT_CONTAINS(advice_after([](auto& ranks) { ranks[1].mpi = Words("MPI 5"); }),
                  "fault: rank 1 has the MPI MPI 5");
}

TEST(HostDoctor, ReportsAnNcclOlderThanTheBuild) {
  EXPECT_CONTAINS(advice_after([](auto& ranks) { ranks[0].nccl_built = 22900; }),
                  "fault: NCCL 22803 is loaded");
}

TEST(HostDoctor, ReportsAnOldCudaDriver) {
  EXPECT_CONTAINS(advice_after([](auto& ranks) { ranks[0].cuda_driver = 12040; }),
                  "driver is for CUDA 12");
}

TEST(HostDoctor, ReportsARankWithoutAGpu) {
  EXPECT_CONTAINS(advice_after([](auto& ranks) { ranks[1].visible_gpus = 0; }),
                  "a rank sees no GPU");
}

TEST(HostDoctor, ReportsThreadsBoundToTooFewCores) {
  const std::string on_cpu = advice_after([](auto& ranks) {
    ranks[0].gpu = {};
    ranks[0].cores = 1;
    ranks[1].cores = 2;
  });
  EXPECT_CONTAINS(on_cpu, "8 threads share 2 core(s)");
  EXPECT_CONTAINS(on_cpu, "bound to 2 of its 8 cores");
}

TEST(HostDoctor, ListsCoresAsRanges) { EXPECT_EQ(list_of(CoreSet(0b1011110)), "1-4,6"); }

}  // namespace
}  // namespace strake::test
