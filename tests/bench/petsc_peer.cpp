#include "tests/bench/petsc_peer.hpp"

#include <petscksp.h>

#include "dist/options/table.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::bench {
namespace {

void check(PetscErrorCode status) {
  if (status != 0) fail(ErrorCode::internal, "PETSc failed with code {}", static_cast<int>(status));
}

/// Uses hypre's own defaults, which are far faster than those that PETSc gives it.
void use_boomeramg(PC preconditioner, int aggressive_levels) {
  const auto set = [](const std::string& name, const std::string& value) {
    check(PetscOptionsSetValue(nullptr, ("-pc_hypre_boomeramg_" + name).c_str(), value.c_str()));
  };
  set("coarsen_type", "HMIS");
  set("interp_type", "ext+i");
  set("P_max", "4");
  set("relax_type_down", "l1-Gauss-Seidel");
  set("relax_type_up", "backward-l1-Gauss-Seidel");
  set("no_CF", "true");
  set("agg_nl", std::to_string(aggressive_levels));
  check(PCSetType(preconditioner, PCHYPRE));
  check(PCSetFromOptions(preconditioner));
}

}  // namespace

std::string petsc_version() {
  return fmt::format("PETSc {}.{}", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR);
}

struct PetscPeer::State {
  Mat matrix = nullptr;
  Vec ones = nullptr;
  Vec result = nullptr;
};

PetscPeer::PetscPeer(const HostMatrix<double>& matrix) : state_(std::make_unique<State>()) {
  check(PetscInitializeNoArguments());
  const std::vector<PetscInt> offsets(matrix.offsets.begin(), matrix.offsets.end());
  const std::vector<PetscInt> columns(matrix.columns.begin(), matrix.columns.end());
  check(MatCreate(PETSC_COMM_WORLD, &state_->matrix));
  check(MatSetSizes(state_->matrix, static_cast<PetscInt>(matrix.source.local_rows()),
                    static_cast<PetscInt>(matrix.source.local_columns()), PETSC_DETERMINE,
                    PETSC_DETERMINE));
  check(MatSetType(state_->matrix, MATAIJ));
  // PETSc ignores whichever of these calls does not match the number of ranks.
  check(MatSeqAIJSetPreallocationCSR(state_->matrix, offsets.data(), columns.data(),
                                     matrix.values.data()));
  check(MatMPIAIJSetPreallocationCSR(state_->matrix, offsets.data(), columns.data(),
                                     matrix.values.data()));
  check(MatCreateVecs(state_->matrix, &state_->ones, &state_->result));
  check(VecSet(state_->ones, 1));
}

PetscPeer::~PetscPeer() {
  VecDestroy(&state_->ones);
  VecDestroy(&state_->result);
  MatDestroy(&state_->matrix);
  PetscFinalize();
}

void PetscPeer::multiply() { check(MatMult(state_->matrix, state_->ones, state_->result)); }

PeerSolution<double> PetscPeer::solve(const Options& options, int aggressive_levels) {
  const auto number = [&](const char* name) { return number_option(options, name).value_or(0); };
  const std::string method = options.get("method");
  const Stopwatch clock;
  KSP solver = nullptr;
  PC preconditioner = nullptr;
  check(KSPCreate(PETSC_COMM_WORLD, &solver));
  check(KSPSetOperators(solver, state_->matrix, state_->matrix));
  check(KSPSetType(solver, method == "bicgstab" ? KSPBCGS : method.c_str()));
  check(KSPGMRESSetRestart(solver, static_cast<PetscInt>(number("restart"))));
  check(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
  const PetscReal divergence = PETSC_DEFAULT;
  const auto most_iterations = static_cast<PetscInt>(std::min(number("max_iterations"), 1e9));
  check(KSPSetTolerances(solver, number("rtol"), number("atol"), divergence, most_iterations));
  check(KSPGetPC(solver, &preconditioner));
  const std::string precond = options.get("precond");
  precond == "amg" ? use_boomeramg(preconditioner, aggressive_levels)
                   : check(PCSetType(preconditioner, precond.c_str()));
  check(KSPSolve(solver, state_->ones, state_->result));
  const double seconds = clock.seconds();

  PetscInt iterations = 0;
  PetscInt rows = 0;
  const PetscScalar* values = nullptr;
  check(KSPGetIterationNumber(solver, &iterations));
  check(KSPDestroy(&solver));
  check(VecGetLocalSize(state_->result, &rows));
  check(VecGetArrayRead(state_->result, &values));
  PeerSolution<double> solution{iterations, seconds, {values, values + rows}};
  check(VecRestoreArrayRead(state_->result, &values));
  return solution;
}

}  // namespace strake::bench
