/// @file
/// What a PETSc program says of its system besides the entries.
#pragma once

#include <petscpc.h>
#include <strake/solver.hpp>

#include <cstdint>
#include <map>
#include <vector>

#include "objects.hpp"

namespace strake::petsc {

/// What the program has told its PC, through the calls meant for gamg, hypre and fieldsplit.
struct Hints {
  PetscInt dimension = 0;
  std::vector<double> coordinates;  ///< Point by point.
  std::vector<Owned<IS>> splits;
  PetscInt split_block_size = 0;  ///< 0 stands for that of the matrix.
  /// The split of each place in a block.
  std::map<PetscInt, std::int32_t> split_of_place;
  Owned<Mat> schur_matrix;
  Owned<Mat> gradient;

  /// The number of splits in `split_of_place`.
  [[nodiscard]] std::int32_t splits_of_places() const;
};

/// This rank's rows of some vectors, one after the other.
struct Columns {
  std::int64_t count = 0;
  std::vector<Scalar> values;

  bool operator==(const Columns&) const = default;
};

struct SideData {
  PetscInt block_size = 1;
  Columns nullspace;
  Columns near_nullspace;
  bool has_fields = false;
  std::vector<std::int32_t> fields;
  PetscInt dimension = 0;
  std::vector<double> coordinates;

  bool operator==(const SideData&) const = default;
  /// Points the system at these arrays.
  void describe(LinearSystem<Scalar>& system) const;
};

/// Collective. Fields come from the hints, or else from a nested matrix, or else from the DM.
SideData side_data_of(PC pc, Mat amat, Mat pmat, const Hints& hints);

/// The identities of the null spaces that side_data_of would read.
std::vector<PetscObjectId> null_space_ids(Mat amat, Mat pmat);

}  // namespace strake::petsc
