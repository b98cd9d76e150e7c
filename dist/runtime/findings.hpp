// What is wrong with the way that a job was launched. Plain data, with no MPI.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "dist/runtime/host_share.hpp"
#include "kernels/cuda/gpus.hpp"

namespace strake::detail {

/// Of a fixed size, so that ranks can exchange it.
struct Words {
  Words() = default;
  explicit Words(std::string_view text) { text.copy(letters.data(), letters.size() - 1); }
  [[nodiscard]] std::string text() const { return letters.data(); }

  std::array<char, 128> letters{};
};

struct RankFacts {
  Words host;
  CoreSet cores;
  int host_cores = 0;
  int threads = 0;
  int launched_ranks = 0;  ///< As the launcher's environment says; 0 if it does not.
  int visible_gpus = 0;
  Words gpu;  ///< The name of the one in use, if any is.
  cuda::GpuIdentity gpu_identity{};
  Words strake;
  Words mpi;
  // Versions as their libraries count them; 0 where there is none.
  int cuda_runtime = 0;
  int cuda_driver = 0;
  int nccl_built = 0;
  int nccl_loaded = 0;
};

struct Advice {
  bool is_fault;  ///< Otherwise it only costs time.
  std::string text;
};

std::vector<Advice> advice_on(const std::vector<RankFacts>& ranks);

/// Such as "0-3,8".
std::string list_of(const CoreSet& cores);

}  // namespace strake::detail
