// Diagnoses mistakes in the way that a job was launched. It works on plain data, without MPI.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "dist/runtime/host_share.hpp"
#include "kernels/cuda/gpus.hpp"

namespace strake::detail {

/// A string of fixed capacity, so that ranks can exchange it as bytes. Longer text is truncated.
struct Words {
  Words() = default;
  explicit Words(std::string_view text) { text.copy(letters.data(), letters.size() - 1); }
  [[nodiscard]] std::string text() const { return letters.data(); }

  std::array<char, 128> letters{};
};

/// What one rank knows about its host, its binding and its libraries.
struct RankFacts {
  Words host;
  CoreSet cores;
  int host_cores = 0;
  int threads = 0;
  int launched_ranks = 0;  ///< From the launcher's environment; 0 if it is not set.
  int visible_gpus = 0;
  Words gpu;  ///< The name of the GPU in use, or empty.
  cuda::GpuIdentity gpu_identity{};
  Words strake;
  Words mpi;
  // Each version is in its library's own encoding, and is 0 if the library is absent.
  int cuda_runtime = 0;
  int cuda_driver = 0;
  int nccl_built = 0;
  int nccl_loaded = 0;
};

struct Advice {
  bool is_fault;  ///< False if the problem only costs performance.
  std::string text;
};

/// What to say if a launcher has started that many processes, and MPI sees each as a job of its
/// own.
std::string unjoined_copies(int launched);

std::vector<Advice> advice_on(const std::vector<RankFacts>& ranks);

/// Formats a set of cores as ranges, such as "0-3,8".
std::string list_of(const CoreSet& cores);

}  // namespace strake::detail
