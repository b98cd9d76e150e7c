#pragma once

#include <strake/matrix.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include "objects.hpp"

namespace strake::petsc {

/// Whether PETSc stores the matrix's entries, rather than only a way to multiply by it.
bool has_entries(Mat mat);

/// A matrix has a NaN or an infinity. PETSc's solvers fail on that without an error, so that a time
/// stepper can try a shorter step.
struct NotFinite : Error {
  using Error::Error;
};

/// In the order of the work that it causes.
enum class Change { none, values, pattern };

/// Strake's copy of a PETSc matrix, in PETSc's row layout.
class MatrixCopy {
 public:
  /// Collective. Brings the copy up to date with `mat`, which has entries or is null.
  ///
  /// PETSc cannot see a program write to arrays that it has lent to an AIJ matrix. With
  /// `compares_values` such a change is found too, at the cost of a pass over the values.
  Change follow(const Context& context, Mat mat, bool compares_values = false);

  /// Null if `mat` was.
  [[nodiscard]] const Matrix<Scalar>* get() const { return matrix_ ? &*matrix_ : nullptr; }

 private:
  Change copy(const Context& context, Mat mat);

  std::optional<Matrix<Scalar>> matrix_;
  std::vector<std::uint64_t> version_;
  std::vector<std::uint64_t> pattern_;
};

}  // namespace strake::petsc
