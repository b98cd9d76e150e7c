// Tests that solves behave as PETSc's own do, alone and inside PETSc's solvers.
#include <limits>

#include "tests/petsc/support.hpp"

namespace strake::test {
namespace {

using Solves = PetscTest;

PetscReal true_residual(KSP ksp) {
  Vec r = nullptr;
  PetscReal norm = 0;
  ok(KSPBuildResidual(ksp, nullptr, nullptr, &r));
  ok(VecNorm(r, NORM_2, &norm));
  ok(VecDestroy(&r));
  return norm;
}

TEST_F(Solves, EndWithTheReasonAndTheNormThatPetscWouldGive) {
  Mat mat = grid(50);
  const std::vector<std::pair<const char*, KSPConvergedReason>> cases{
      {"-ksp_type strake -ksp_rtol 1e-3", KSP_CONVERGED_RTOL},
      {"-ksp_rtol 1e-12 -ksp_atol 1e-2", KSP_CONVERGED_ATOL},
      {"-ksp_atol 1e-50 -ksp_max_it 2", KSP_DIVERGED_ITS},
      {"-ksp_norm_type none", KSP_CONVERGED_ITS}};
  for (const auto& [options, reason] : cases) {
    KSP ksp = ksp_for(mat, options);
    ok(KSPSolve(ksp, random_vec(mat), random_vec(mat)));
    PetscReal norm = 0;
    ok(KSPGetResidualNorm(ksp, &norm));
    EXPECT_EQ(reason_of(ksp), reason) << options;
    EXPECT_NEAR(norm, true_residual(ksp), 1e-6 * norm) << options;
    EXPECT_LT(iterations_of(ksp), 10) << options;
  }
}

TEST_F(Solves, SucceedWhereRoundingAloneStopsThem) {
  Mat mat = grid(50);
  KSP ksp = ksp_for(mat, "-ksp_type strake -ksp_rtol 1e-18");
  ok(KSPSolve(ksp, random_vec(mat), random_vec(mat)));
  EXPECT_EQ(reason_of(ksp), KSP_CONVERGED_HAPPY_BREAKDOWN);
  EXPECT_LT(true_residual(ksp), 1e-11);
}

TEST_F(Solves, FailOnAnInconsistentOrInfiniteRightHandSide) {
  Mat mat = grid(10, 0, 1, true);
  KSP ksp = ksp_for(mat, "-ksp_type strake");
  Vec b = random_vec(mat);
  ok(KSPSolve(ksp, b, random_vec(mat)));
  EXPECT_EQ(reason_of(ksp), KSP_DIVERGED_NULL);
  ok(VecSet(b, std::numeric_limits<PetscReal>::infinity()));
  ok(KSPSolve(ksp, b, random_vec(mat)));
  EXPECT_EQ(reason_of(ksp), KSP_DIVERGED_NANORINF);
}

TEST_F(Solves, ShowEachIterateToMonitorsAndToTheHistory) {
  Mat mat = grid(30, 1);
  KSP ksp = ksp_for(mat, "-ksp_type strake -strake_method gmres -ksp_initial_guess_nonzero");
  std::vector<PetscReal> seen;
  const auto monitor = [](KSP watched, PetscInt iteration, PetscReal norm, void* context) {
    auto& norms = *static_cast<std::vector<PetscReal>*>(context);
    EXPECT_EQ(iteration, std::ssize(norms));
    norms.push_back(norm);
    EXPECT_NEAR(norm, true_residual(watched), 1e-5 * norms.front());
    return PetscErrorCode{};
  };
  ok(KSPMonitorSet(ksp, monitor, &seen, nullptr));
  ok(KSPSetResidualHistory(ksp, nullptr, PETSC_DECIDE, PETSC_TRUE));
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  const PetscReal* history = nullptr;
  PetscInt length = 0;
  ok(KSPGetResidualHistory(ksp, &history, &length));
  EXPECT_EQ(length, iterations_of(ksp) + 1);
  EXPECT_EQ(std::vector(history, history + length), seen);
}

TEST_F(Solves, ObeyTheProgramsOwnTest) {
  KSP ksp = ksp_for(grid(50), "-ksp_type strake");
  const auto test = [](KSP, PetscInt iteration, PetscReal, KSPConvergedReason* reason, void*) {
    *reason = iteration == 3 ? KSP_CONVERGED_STEP_LENGTH : KSP_CONVERGED_ITERATING;
    return PetscErrorCode{};
  };
  ok(KSPSetConvergenceTest(ksp, test, nullptr, nullptr));
  EXPECT_LT(error_of_solve(ksp), 0.1);
  EXPECT_EQ(reason_of(ksp), KSP_CONVERGED_STEP_LENGTH);
  EXPECT_EQ(iterations_of(ksp), 3);
}

TEST_F(Solves, MayBeTransposed) {
  for (const char* options : {"-pc_type strake", "-ksp_type strake"}) {
    Mat mat = grid(50, 2);
    KSP ksp = ksp_for(mat, options);
    for (const bool transposed : {true, false, true}) {
      EXPECT_LT(error_of_solve(ksp, transposed), 1e-7) << options;
      EXPECT_LT(iterations_of(ksp), 40) << options;
      ok(MatShift(mat, 0.01));
    }
  }
}

TEST_F(Solves, TakeSeveralColumnsTogether) {
  Mat mat = grid(20, 1);
  Mat exact = nullptr;
  Mat b = nullptr;
  Mat x = nullptr;
  ok(MatCreateDense(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 400, 3, nullptr, &exact));
  ok(MatSetRandom(keep(exact), nullptr));
  ok(MatMatMult(mat, exact, MAT_INITIAL_MATRIX, 1.0, &b));
  ok(MatDuplicate(keep(b), MAT_DO_NOT_COPY_VALUES, &x));
  ok(KSPMatSolve(ksp_for(mat, "-ksp_type strake"), b, keep(x)));
  PetscReal error = 1;
  ok(MatAXPY(x, -1, exact, SAME_NONZERO_PATTERN));
  ok(MatNorm(x, NORM_INFINITY, &error));
  EXPECT_LT(error, 1e-7);
}

TEST_F(Solves, TakeStrakesOptionsAfterTheirPrefix) {
  KSP ksp = ksp_for(grid(30), "");
  ok(KSPSetOptionsPrefix(ksp, "heat_"));
  ok(PetscOptionsInsertString(
      nullptr,
      "-heat_ksp_type strake -heat_strake_rtol 1e-11 -heat_strake_no_direct "
      "-heat_strake_subdomain.precond ilu -strake_precond jacobi"));
  ok(KSPSetFromOptions(ksp));
  ok(KSPSetTolerances(ksp, 0.1, 0, 1e4, 1000));
  EXPECT_LT(error_of_solve(ksp), 1e-8);
  EXPECT_CONTAINS(view_of(ksp), "subdomain: ilu");
}

TEST_F(Solves, UnderPetscsGmresReachTheTrueResidualThatIsAskedFor) {
  KSP ksp = ksp_for(grid(100), "-pc_type strake -ksp_rtol 1e-13");
  EXPECT_LT(error_of_solve(ksp), 1e-11);
}

TEST_F(Solves, GetAPreconditionerThatWorksForAnIndefiniteMatrix) {
  Mat mat = grid(60);
  ok(MatShift(mat, -0.7));
  KSP ksp = ksp_for(mat, "-pc_type strake");
  EXPECT_LT(error_of_solve(ksp), 1e-6);
  EXPECT_LT(iterations_of(ksp), 40);
}

TEST_F(Solves, GoOnWithAnotherTypeOfKsp) {
  KSP ksp = ksp_for(grid(50), "-ksp_type strake");
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  ok(KSPSetType(ksp, KSPCG));
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  EXPECT_LT(iterations_of(ksp), 20);
}

TEST_F(Solves, ServeInsidePetscsFieldSplit) {
  KSP ksp = ksp_for(saddle_point(16),
                    "-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_type schur "
                    "-pc_fieldsplit_schur_precondition selfp -fieldsplit_0_ksp_type cg "
                    "-fieldsplit_0_ksp_rtol 1e-12 -fieldsplit_0_pc_type strake "
                    "-fieldsplit_1_ksp_type strake");
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  EXPECT_LE(iterations_of(ksp), 4);
}

TEST_F(Solves, ServeInsidePetscsMultigridAndSubdomains) {
  for (const char* options :
       {"-pc_type gamg -mg_levels_pc_type strake -mg_levels_strake_precond fsai "
        "-mg_coarse_ksp_type strake -mg_coarse_ksp_max_it 100 -ksp_type fgmres",
        "-pc_type asm -sub_pc_type strake"}) {
    KSP ksp = ksp_for(grid(40), options);
    EXPECT_LT(error_of_solve(ksp), 1e-7) << options;
    EXPECT_LT(iterations_of(ksp), 40) << options;
  }
}

}  // namespace
}  // namespace strake::test
