// Tests what the plug-in takes from PETSc's matrices, and how it follows their changes.
#include <cmath>

#include "tests/petsc/support.hpp"

namespace strake::test {
namespace {

class EitherWay : public PetscTest, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Plugin, EitherWay, testing::Values("-ksp_type strake", "-pc_type strake"));
using WholeSolve = PetscTest;

TEST_P(EitherWay, TakesEachTypeOfMatrixWithItsBlockSize) {
  Mat aij = grid(24, 0, 3);
  ok(MatSetOption(aij, MAT_SYMMETRIC, PETSC_TRUE));
  for (const MatType type : {MATAIJ, MATBAIJ, MATSBAIJ}) {
    KSP ksp = ksp_for(converted(aij, type), GetParam());
    EXPECT_LT(error_of_solve(ksp), 1e-7) << type;
    EXPECT_EQ(reason_of(ksp), KSP_CONVERGED_RTOL);
    EXPECT_CONTAINS(view_of(ksp), "block size 3");
  }
  for (const MatType type : {MATDENSE, MATSELL})
    EXPECT_LT(error_of_solve(ksp_for(converted(grid(6, 1), type), GetParam())), 1e-7) << type;
}

TEST_P(EitherWay, TakesANestedMatrixWithItsFieldsAndFollowsItsBlocks) {
  Mat nest = saddle_point(16);
  KSP ksp = ksp_for(nest, GetParam());
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  EXPECT_CONTAINS(view_of(ksp), "fields");
  Mat block = nullptr;
  ok(MatNestGetSubMat(nest, 0, 0, &block));
  ok(MatShift(block, 0.5));
  EXPECT_LT(error_of_solve(ksp), 1e-7);
}

TEST_P(EitherWay, TakesTheNullAndNearNullSpaces) {
  Mat mat = grid(60, 0, 1, true);
  MatNullSpace constants = nullptr;
  ok(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, &constants));
  ok(MatSetNullSpace(mat, keep(constants)));
  ok(MatSetNearNullSpace(mat, constants));
  KSP ksp = ksp_for(mat, GetParam());
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  EXPECT_LT(iterations_of(ksp), 40);
  EXPECT_CONTAINS(view_of(ksp), "near-null space of 1");
}

TEST_P(EitherWay, TakesWhatIsMeantForOtherPreconditioners) {
  constexpr PetscInt kSide = 20;
  Mat mat = grid(kSide, 0, 2);
  KSP ksp = ksp_for(mat, GetParam());
  PC pc = nullptr;
  PetscInt first = 0;
  PetscInt end = 0;
  ok(KSPGetPC(ksp, &pc));
  ok(MatGetOwnershipRange(mat, &first, &end));
  std::vector<PetscReal> points;
  for (PetscInt node = first / 2; node < end / 2; ++node) {
    const auto [y, x] = std::div(node, kSide);
    points.insert(points.end(), {static_cast<PetscReal>(x), static_cast<PetscReal>(y)});
  }
  ok(PCSetCoordinates(pc, 2, (end - first) / 2, points.data()));
  const PetscInt place = 1;
  ok(PCFieldSplitSetFields(pc, "v", 1, &place, &place));
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  EXPECT_CONTAINS(view_of(ksp), "fields, coordinates in 2D");
}

TEST_P(EitherWay, BuildsThePreconditionerFromTheSecondMatrix) {
  Mat amat = grid(50, 0.01);
  for (Mat first : {amat, shell_of(amat)}) {
    KSP ksp = ksp_for(first, grid(50), GetParam());
    EXPECT_LT(error_of_solve(ksp), 1e-7);
    EXPECT_CONTAINS(view_of(ksp), "precond: amg");
  }
}

TEST_P(EitherWay, SetsUpNoMoreThanAChangeNeeds) {
  Mat mat = grid(50);
  KSP ksp = ksp_for(mat, GetParam());
  const auto expect_set_ups = [&](const char* counts) {
    EXPECT_LT(error_of_solve(ksp), 1e-7);
    EXPECT_CONTAINS(view_of(ksp), counts);
  };
  expect_set_ups("1 in full, 0 for new values");
  ok(KSPSetFromOptions(ksp));
  expect_set_ups("1 in full, 0 for new values");
  ok(MatShift(mat, 0.01));
  expect_set_ups("1 in full, 1 for new values");
  mat = grid(50, 0.1);
  ok(KSPSetOperators(ksp, mat, mat));
  expect_set_ups("1 in full, 2 for new values");
  ok(MatSetOption(mat, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  ok(MatSetValue(mat, 0, 7, -0.1, INSERT_VALUES));
  ok(MatAssemblyBegin(mat, MAT_FINAL_ASSEMBLY));
  ok(MatAssemblyEnd(mat, MAT_FINAL_ASSEMBLY));
  expect_set_ups("2 in full, 2 for new values");
  ok(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
  ok(MatShift(mat, 0.1));
  expect_set_ups("2 in full");
  ok(KSPReset(ksp));
  mat = grid(9);
  ok(KSPSetOperators(ksp, mat, mat));
  expect_set_ups("1 in full, 0 for new values");
}

TEST_F(WholeSolve, SeesValuesChangeInArraysThatTheProgramHasLent) {
  std::vector<PetscInt> offsets{0, 1, 2};
  std::vector<PetscInt> columns{0, 1};
  std::vector<PetscScalar> values{2, 3};
  Mat mat = nullptr;
  KSP ksp = nullptr;
  ok(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, 2, 2, offsets.data(), columns.data(), values.data(),
                               &mat));
  ok(KSPCreate(PETSC_COMM_SELF, &ksp));
  ok(KSPSetOperators(keep(ksp), keep(mat), mat));
  ok(KSPSetType(ksp, "strake"));
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  values[1] = 5;
  EXPECT_LT(error_of_solve(ksp), 1e-7);
}

TEST_P(EitherWay, FailsWithoutAnErrorOnANanAndRecovers) {
  Mat mat = grid(10);
  KSP ksp = ksp_for(mat, GetParam());
  for (const PetscReal value : {std::nan(""), 5.0, std::nan(""), 6.0}) {
    ok(MatSetValue(mat, 3, 3, value, INSERT_VALUES));
    ok(MatAssemblyBegin(mat, MAT_FINAL_ASSEMBLY));
    ok(MatAssemblyEnd(mat, MAT_FINAL_ASSEMBLY));
    ok(KSPSetOperators(ksp, mat, mat));
    ok(KSPSolve(ksp, random_vec(mat), random_vec(mat)));
    EXPECT_EQ(reason_of(ksp) > 0, !std::isnan(value));
  }
}

TEST_F(WholeSolve, KeepsTheProgramsPreconditionerWhereThereAreNoEntries) {
  Mat shell = shell_of(grid(12, 0.5));
  KSP plain = ksp_for(shell, "-ksp_type strake");
  EXPECT_LT(error_of_solve(plain), 1e-7);
  KSP ksp = ksp_for(shell, "-pc_type jacobi");
  EXPECT_LT(error_of_solve(ksp), 1e-7);
  EXPECT_LT(error_of_solve(ksp, true), 1e-7);
  EXPECT_CONTAINS(view_of(ksp), "precond: callback");
}

TEST_F(WholeSolve, NamesWhatItCannotTake) {
  const auto set_up = [&](Mat mat, const char* options) {
    KSP ksp = ksp_for(mat, options);
    return error_of([&] { return KSPSetUp(ksp); });
  };
  EXPECT_CONTAINS(set_up(shell_of(grid(5)), "-pc_type strake"), "one of the type shell has none");
  Mat wide = nullptr;
  ok(MatNestGetSubMat(saddle_point(4), 1, 0, &wide));
  EXPECT_CONTAINS(set_up(wide, "-ksp_type strake"), "square matrices, and this one is 4 by 16");
  KSP ksp = ksp_for(grid(5), "");
  ok(PetscOptionsInsertString(nullptr, "-strake_precnd amg"));
  EXPECT_CONTAINS(error_of([&] { return KSPSetFromOptions(ksp); }), "precond");
}

}  // namespace
}  // namespace strake::test
