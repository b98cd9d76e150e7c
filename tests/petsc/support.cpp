#include "tests/petsc/support.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace strake::test {

PetscTest::PetscTest() {
  ok(PetscOptionsCreate(&options_));
  ok(PetscOptionsPush(options_));
  ok(PetscOptionsInsertString(nullptr, "-ksp_rtol 1e-10"));
}

PetscTest::~PetscTest() {
  for (PetscObject& object : objects_) EXPECT_EQ(PetscObjectDestroy(&object), 0);
  EXPECT_EQ(PetscOptionsPop(), 0);
  EXPECT_EQ(PetscOptionsDestroy(&options_), 0);
}

Mat PetscTest::grid(PetscInt n, PetscReal wind, PetscInt block, bool is_floating) {
  Mat mat = nullptr;
  ok(MatCreate(PETSC_COMM_WORLD, &mat));
  ok(MatSetSizes(keep(mat), PETSC_DECIDE, PETSC_DECIDE, n * n * block, n * n * block));
  ok(MatSetBlockSize(mat, block));
  ok(MatSetType(mat, MATAIJ));
  ok(MatSetUp(mat));
  PetscInt first = 0;
  PetscInt end = 0;
  ok(MatGetOwnershipRange(mat, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    const PetscInt node = row / block;
    const auto add = [&](PetscInt other, PetscReal weight) {
      for (PetscInt c = 0; c < block; ++c) {
        const PetscReal share = c == row % block ? 1 : 0.2;
        ok(MatSetValue(mat, row, other * block + c, share * weight, ADD_VALUES));
      }
    };
    const auto couple = [&](bool exists, PetscInt other, PetscReal weight) {
      if (exists) add(other, -weight);
      if (exists || !is_floating) add(node, weight);
    };
    couple(node % n > 0, node - 1, 1 + wind);
    couple(node % n < n - 1, node + 1, 1);
    couple(node >= n, node - n, 1);
    couple(node + n < n * n, node + n, 1);
  }
  ok(MatAssemblyBegin(mat, MAT_FINAL_ASSEMBLY));
  ok(MatAssemblyEnd(mat, MAT_FINAL_ASSEMBLY));
  return mat;
}

Mat PetscTest::converted(Mat mat, MatType type) {
  Mat made = nullptr;
  ok(MatConvert(mat, type, MAT_INITIAL_MATRIX, &made));
  return keep(made);
}

Mat PetscTest::shell_of(Mat mat) { return converted(mat, MATSHELL); }

Mat PetscTest::saddle_point(PetscInt n) {
  Mat a = grid(n);
  Mat b = nullptr;
  const PetscInt constraints = n * n / 4;
  ok(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, constraints, n * n, 3, nullptr, 3,
                  nullptr, &b));
  PetscInt first = 0;
  PetscInt end = 0;
  ok(MatGetOwnershipRange(keep(b), &first, &end));
  for (PetscInt row = first; row < end; ++row)
    for (PetscInt k = 0; k < 3; ++k) ok(MatSetValue(b, row, 4 * row + k, k - 0.7, INSERT_VALUES));
  ok(MatAssemblyBegin(b, MAT_FINAL_ASSEMBLY));
  ok(MatAssemblyEnd(b, MAT_FINAL_ASSEMBLY));
  Mat transposed = nullptr;
  ok(MatTranspose(b, MAT_INITIAL_MATRIX, &transposed));
  const std::vector<Mat> blocks{a, keep(transposed), b, nullptr};
  Mat nest = nullptr;
  ok(MatCreateNest(PETSC_COMM_WORLD, 2, nullptr, 2, nullptr, blocks.data(), &nest));
  return keep(nest);
}

Vec PetscTest::random_vec(Mat mat) {
  Vec vec = nullptr;
  ok(MatCreateVecs(mat, &vec, nullptr));
  ok(VecSetRandom(keep(vec), nullptr));
  return vec;
}

KSP PetscTest::ksp_for(Mat amat, Mat pmat, const std::string& options) {
  KSP ksp = nullptr;
  ok(PetscOptionsInsertString(nullptr, options.c_str()));
  ok(KSPCreate(PETSC_COMM_WORLD, &ksp));
  ok(KSPSetOperators(keep(ksp), amat, pmat));
  ok(KSPSetFromOptions(ksp));
  return ksp;
}

PetscReal PetscTest::error_of_solve(KSP ksp, bool transposed) {
  Mat mat = nullptr;
  MatNullSpace null_space = nullptr;
  ok(KSPGetOperators(ksp, &mat, nullptr));
  ok(MatGetNullSpace(mat, &null_space));
  Vec exact = random_vec(mat);
  Vec b = random_vec(mat);
  Vec x = random_vec(mat);
  if (null_space != nullptr) ok(MatNullSpaceRemove(null_space, exact));
  ok((transposed ? MatMultTranspose : MatMult)(mat, exact, b));
  ok((transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
  PetscReal error = 0;
  PetscReal size = 0;
  ok(VecAXPY(x, -1, exact));
  ok(VecNorm(x, NORM_INFINITY, &error));
  ok(VecNorm(exact, NORM_INFINITY, &size));
  return error / size;
}

KSPConvergedReason PetscTest::reason_of(KSP ksp) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  ok(KSPGetConvergedReason(ksp, &reason));
  return reason;
}

PetscInt PetscTest::iterations_of(KSP ksp) {
  PetscInt iterations = 0;
  ok(KSPGetIterationNumber(ksp, &iterations));
  return iterations;
}

std::string PetscTest::view_of(KSP ksp) {
  int owner = getpid();
  MPI_Bcast(&owner, 1, MPI_INT, 0, PETSC_COMM_WORLD);
  const auto path =
      std::filesystem::temp_directory_path() / ("strake-view-" + std::to_string(owner));
  PetscViewer viewer = nullptr;
  ok(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path.c_str(), &viewer));
  ok(KSPView(ksp, viewer));
  ok(PetscViewerDestroy(&viewer));
  MPI_Barrier(PETSC_COMM_WORLD);
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  MPI_Barrier(PETSC_COMM_WORLD);
  if (owner == getpid()) std::filesystem::remove(path);
  return text.str();
}

std::string PetscTest::error_of(const std::function<PetscErrorCode()>& call) {
  std::string first;
  const auto note = [](MPI_Comm, int, const char*, const char*, PetscErrorCode code,
                       PetscErrorType type, const char* message, void* noted) {
    if (type == PETSC_ERROR_INITIAL) *static_cast<std::string*>(noted) = message;
    return code;
  };
  ok(PetscPushErrorHandler(note, &first));
  const PetscErrorCode code = call();
  ok(PetscPopErrorHandler());
  return code != 0 ? first : "no error";
}

}  // namespace strake::test

/// The plug-in is loaded by the option -dll_append.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (PetscInitialize(&argc, &argv, nullptr, nullptr) != 0) return 1;
  const int status = RUN_ALL_TESTS();
  return PetscFinalize() != 0 ? 1 : status;
}
