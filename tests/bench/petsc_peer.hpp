// Times PETSc on the CPU in double precision. This is defined only if kPetscBuilt.
#pragma once

#include <memory>
#include <string>

#include "tests/bench/gpu_peers.hpp"

namespace strake::bench {

#ifdef STRAKE_WITH_PETSC
constexpr bool kPetscBuilt = true;
#else
constexpr bool kPetscBuilt = false;
#endif

std::string petsc_version();

/// Holds the matrix in PETSc's AIJ format, with the same partition.
class PetscPeer {
 public:
  explicit PetscPeer(const HostMatrix<double>& matrix);
  ~PetscPeer();

  void multiply();
  /// Sets up and solves for b = 1, with the method, preconditioner and limits of Strake's report.
  /// For amg it uses BoomerAMG, with aggressive coarsening on `aggressive_levels` levels.
  PeerSolution<double> solve(const Options& options, int aggressive_levels = 0);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strake::bench
