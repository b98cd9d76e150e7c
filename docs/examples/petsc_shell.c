/* A PETSc program that takes Strake's multigrid as its preconditioner, through PCSHELL. */
#include <petscksp.h>
#include <strake/strake.h>

#define STRAKE_CALL(call) \
  PetscCheck((call) == STRAKE_OK, PETSC_COMM_WORLD, PETSC_ERR_LIB, "%s", strake_message())

static PetscErrorCode apply(PC pc, Vec r, Vec z) {
  strake_solver* solver;
  const PetscScalar* in;
  PetscScalar* out;
  PetscInt rows;
  PetscCall(PCShellGetContext(pc, (void*)&solver));
  PetscCall(VecGetLocalSize(r, &rows));
  PetscCall(VecGetArrayRead(r, &in));
  PetscCall(VecGetArrayWrite(z, &out));
  STRAKE_CALL(strake_precondition(solver, STRAKE_DOUBLE, STRAKE_HOST, 1, rows, in, out));
  PetscCall(VecRestoreArrayRead(r, &in));
  PetscCall(VecRestoreArrayWrite(z, &out));
  return 0;
}

static PetscErrorCode make_multigrid(Mat a, strake_solver** solver) {
  Mat own; /* This rank's rows, with global columns. */
  PetscInt rows, cols;
  const PetscInt *offsets, *columns;
  const PetscScalar* values;
  PetscBool done;
  strake_options* options;
  strake_context* context;
  strake_matrix* matrix;
  PetscCall(MatGetSize(a, NULL, &cols));
  PetscCall(MatMPIAIJGetLocalMat(a, MAT_INITIAL_MATRIX, &own));
  PetscCall(MatGetRowIJ(own, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  PetscCall(MatSeqAIJGetArrayRead(own, &values));
  STRAKE_CALL(strake_options_create(&options));
  STRAKE_CALL(strake_options_set(options, "precond", "amg"));
  STRAKE_CALL(strake_context_create(PETSC_COMM_WORLD, options, &context));
  STRAKE_CALL(strake_matrix_from_csr(context, STRAKE_DOUBLE, STRAKE_HOST,
                                     sizeof(PetscInt) == 8 ? STRAKE_INT64 : STRAKE_INT32, 0, rows,
                                     cols, offsets[rows], offsets, columns, values, &matrix));
  STRAKE_CALL(strake_solver_create(matrix, options, solver));
  strake_matrix_destroy(matrix); /* The solver keeps what it needs. */
  strake_context_destroy(context);
  strake_options_destroy(options);
  PetscCall(MatSeqAIJRestoreArrayRead(own, &values));
  PetscCall(MatRestoreRowIJ(own, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  PetscCall(MatDestroy(&own));
  return 0;
}

static PetscErrorCode make_laplacian(PetscInt n, Mat* a) {
  PetscInt first, end;
  PetscCall(MatCreate(PETSC_COMM_WORLD, a));
  PetscCall(MatSetSizes(*a, PETSC_DECIDE, PETSC_DECIDE, n * n, n * n));
  PetscCall(MatSetType(*a, MATMPIAIJ));
  PetscCall(MatMPIAIJSetPreallocation(*a, 5, NULL, 4, NULL));
  PetscCall(MatGetOwnershipRange(*a, &first, &end));
  for (PetscInt row = first; row < end; ++row) { /* Negative columns are left out. */
    const PetscInt columns[] = {row, row - n, row % n > 0 ? row - 1 : -1,
                                row % n < n - 1 ? row + 1 : -1, row + n < n * n ? row + n : -1};
    const PetscScalar values[] = {4, -1, -1, -1, -1};
    PetscCall(MatSetValues(*a, 1, &row, 5, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY));
  return 0;
}

int main(int argc, char** argv) {
  Mat a;
  Vec x, b;
  KSP ksp;
  PC pc;
  KSPConvergedReason reason;
  PetscInt iterations;
  strake_solver* solver;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(make_laplacian(200, &a));
  PetscCall(make_multigrid(a, &solver));
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, 30));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, solver));
  PetscCall(PCShellSetApply(pc, apply));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s in %d iterations\n",
                        reason > 0 ? "converged" : "failed", (int)iterations));
  strake_solver_destroy(solver);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&a));
  PetscCall(PetscFinalize());
  return reason > 0 ? 0 : 1;
}
