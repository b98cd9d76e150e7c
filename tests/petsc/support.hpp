// Builds systems through PETSc alone, as a program that knows nothing of Strake does.
#pragma once

#include <gtest/gtest.h>
#include <petscksp.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

namespace strake::test {

inline void ok(PetscErrorCode code) {
  if (code != 0) throw std::runtime_error("a call of PETSc failed");
}

/// Each test has an options database of its own, and its objects are destroyed after it.
class PetscTest : public testing::Test {
 protected:
  PetscTest();
  ~PetscTest() override;

  template <class Handle>
  Handle keep(Handle handle) {
    objects_.push_back(reinterpret_cast<PetscObject>(handle));
    return handle;
  }

  /// Five points on an n × n grid, with `block` coupled unknowns at each. With `is_floating` the
  /// rows sum to zero.
  Mat grid(PetscInt n, PetscReal wind = 0, PetscInt block = 1, bool is_floating = false);
  Mat converted(Mat mat, MatType type);
  Mat shell_of(Mat mat);
  /// [A Bᵀ; B 0], as a nested matrix.
  Mat saddle_point(PetscInt n);
  Vec random_vec(Mat mat);

  /// The options are added to the test's own.
  KSP ksp_for(Mat amat, Mat pmat, const std::string& options);
  KSP ksp_for(Mat mat, const std::string& options) { return ksp_for(mat, mat, options); }

  /// Solves for a known x, and returns the largest error over its largest value.
  PetscReal error_of_solve(KSP ksp, bool transposed = false);

  static KSPConvergedReason reason_of(KSP ksp);
  static PetscInt iterations_of(KSP ksp);
  /// What -ksp_view prints, on every rank.
  static std::string view_of(KSP ksp);
  /// The message of the error that the call raises on this rank.
  static std::string error_of(const std::function<PetscErrorCode()>& call);

 private:
  PetscOptions options_ = nullptr;
  std::vector<PetscObject> objects_;
};

}  // namespace strake::test
