// Times a solve through the PETSc plug-in against the same solve through the C interface. Each
// starts from this rank's rows, as its caller has them. Run it with -dll_append and the plug-in.
#include <petscksp.h>
#include <strake/strake.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

namespace {

constexpr int kRepeats = 5;

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error(strake_message());
}

struct Rows {
  std::vector<PetscInt> offsets{0};
  std::vector<PetscInt> columns;
  std::vector<PetscScalar> values;

  [[nodiscard]] PetscInt size() const { return static_cast<PetscInt>(offsets.size()) - 1; }
};

/// The seven-point Laplacian on an n³ grid.
Rows laplacian(PetscInt n, PetscInt first, PetscInt end) {
  Rows rows;
  for (PetscInt row = first; row < end; ++row) {
    for (const PetscInt step : std::array<PetscInt, 7>{-n * n, -n, -1, 0, 1, n, n * n}) {
      const PetscInt place = step == 0 ? 0 : row / std::abs(step) % n + (step > 0 ? 1 : -1);
      if (place < 0 || place == n) continue;
      rows.columns.push_back(row + step);
      rows.values.push_back(step == 0 ? 6 : -1);
    }
    rows.offsets.push_back(static_cast<PetscInt>(rows.columns.size()));
  }
  return rows;
}

template <class Body>
double seconds_of(Body body) {
  MPI_Barrier(PETSC_COMM_WORLD);
  const double start = MPI_Wtime();
  body();
  MPI_Barrier(PETSC_COMM_WORLD);
  return MPI_Wtime() - start;
}

/// The times of a first solve with its set-up, and of a second.
using Times = std::array<double, 2>;

Times through_c(const Rows& rows, PetscInt all_rows) {
  const std::vector<PetscScalar> b(rows.size(), 1);
  std::vector<PetscScalar> x(rows.size());
  strake_context* context = nullptr;
  strake_matrix* matrix = nullptr;
  strake_solver* solver = nullptr;
  const auto solve = [&] {
    std::ranges::fill(x, 0);
    require(strake_solve(solver, STRAKE_DOUBLE, STRAKE_HOST, 1, rows.size(), b.data(), rows.size(),
                         x.data()) == STRAKE_OK);
  };
  const double first = seconds_of([&] {
    require(strake_context_create(PETSC_COMM_WORLD, nullptr, &context) == STRAKE_OK);
    require(strake_matrix_from_csr(context, STRAKE_DOUBLE, STRAKE_HOST,
                                   sizeof(PetscInt) == 8 ? STRAKE_INT64 : STRAKE_INT32, 0,
                                   rows.size(), all_rows, rows.offsets.back(), rows.offsets.data(),
                                   rows.columns.data(), rows.values.data(), &matrix) == STRAKE_OK);
    require(strake_solver_create(matrix, nullptr, &solver) == STRAKE_OK);
    solve();
  });
  const double second = seconds_of(solve);
  strake_solver_destroy(solver);
  strake_matrix_destroy(matrix);
  strake_context_destroy(context);
  return {first, second};
}

Times through_plugin(Mat mat, Vec b, Vec x) {
  KSP ksp = nullptr;
  const auto solve = [&] { require(KSPSolve(ksp, b, x) == 0); };
  const double first = seconds_of([&] {
    require(KSPCreate(PETSC_COMM_WORLD, &ksp) == 0 && KSPSetType(ksp, "strake") == 0 &&
            KSPSetOperators(ksp, mat, mat) == 0 &&
            KSPSetErrorIfNotConverged(ksp, PETSC_TRUE) == 0 &&
            KSPSetTolerances(ksp, 1e-8, 0, 1e4, 1000) == 0);
    solve();
  });
  const double second = seconds_of(solve);
  require(KSPDestroy(&ksp) == 0);
  return {first, second};
}

PetscErrorCode compare() {
  PetscInt n = 100;
  PetscCall(PetscOptionsGetInt(nullptr, nullptr, "-n", &n, nullptr));
  PetscInt all_rows = n * n * n;
  PetscInt own_rows = PETSC_DECIDE;
  PetscInt end = 0;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &own_rows, &all_rows));
  PetscCallMPI(MPI_Scan(&own_rows, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  const Rows rows = laplacian(n, end - own_rows, end);
  Mat mat = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &mat));
  PetscCall(MatSetSizes(mat, own_rows, own_rows, all_rows, all_rows));
  PetscCall(MatSetType(mat, MATAIJ));
  // PETSc ignores whichever of these calls does not match the number of ranks.
  for (const auto fill : {MatSeqAIJSetPreallocationCSR, MatMPIAIJSetPreallocationCSR})
    PetscCall(fill(mat, rows.offsets.data(), rows.columns.data(), rows.values.data()));
  PetscCall(MatCreateVecs(mat, &x, &b));
  PetscCall(VecSet(b, 1));

  std::array<Times, 2> best{{{1e9, 1e9}, {1e9, 1e9}}};
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    const std::array<Times, 2> now{through_c(rows, all_rows), through_plugin(mat, b, x)};
    for (const int way : {0, 1})
      for (const int solve : {0, 1}) best[way][solve] = std::min(best[way][solve], now[way][solve]);
  }
  for (const int solve : {0, 1}) {
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%-18s C %.3f s, plug-in %.3f s, ratio %.3f\n",
                          solve == 0 ? "set-up and solve:" : "second solve:", best[0][solve],
                          best[1][solve], best[1][solve] / best[0][solve]));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&mat);
}

}  // namespace

int main(int argc, char** argv) try {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(compare());
  return PetscFinalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
