// The structure of a coupled system: what the caller has told of it, and what the matrix shows.
// docs/coupled.md has the rules. A wrong guess only costs time, since every answer is checked.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"
#include "dist/matrix/index_set.hpp"
#include "dist/problem/scattered_cells.hpp"
#include "kernels/coupled/structure.hpp"

namespace strake::detail {

template <class T>
class Problem;

/// What the caller knows of the discretisation. It must outlive the problem, and may all be null.
template <class T>
struct Discretisation {
  std::shared_ptr<const Buffer<Mark>> fields = {};
  /// It has a row for each row of the last field, under any partition.
  const DistMatrix<T>* schur_matrix = nullptr;
  /// Its rows are partitioned as the matrix's, and it has no empty column.
  const DistMatrix<T>* gradient = nullptr;
  /// The coordinates of the gradient's columns, under their partition.
  const DistVectors<double>* vertices = nullptr;
};

/// What the block of a saddle point's primal unknowns is like.
enum class LeadingBlock {
  stiffness,   ///< As in Stokes flow.
  mass,        ///< As in Darcy flow: its diagonal is a good preconditioner.
  convective,  ///< As in Oseen flow.
};

/// The counts are the same on every rank.
struct FoundStructure {
  /// A RowRole for each row. It is empty if there are no constraints and no border.
  Buffer<Mark> roles;
  Count constraints = 0;
  Count eliminable = 0;  ///< The simple constraints, if those are most of the constraints.
  Count border = 0;
  bool has_hubs = false;  ///< Too many rows are dense to form a border.

  /// Interleaved components are found only in a reservoir's Jacobian.
  ComponentLayout components;
  std::optional<int> pressure;

  /// Given, or else found. They are null if there is only one.
  std::shared_ptr<const Buffer<Mark>> fields;
  std::vector<int> nonempty_fields{0};
  std::optional<int> schur_field;  ///< The field of the constraints.
  LeadingBlock leading_block = LeadingBlock::stiffness;

  /// Set if a reservoir's cells follow no layout. `components` is then that of their renumbering.
  std::optional<ScatteredCells> scattered;

  [[nodiscard]] const Mark* labels() const { return fields ? fields->data() : nullptr; }
};

template <class T>
SplitView<T> view_of(const DistMatrix<T>& matrix) {
  const SplitRows<T>& split = matrix.split;
  return {split.local.view(), split.halo.view(), split.halo_columns.data(), matrix.first_column()};
}

// All of the following are collective.

template <class T>
FoundStructure find_structure(Problem<T>& problem);

/// The free rows whose label is a bit of `wanted`.
template <class T>
IndexSet rows_labelled(const Problem<T>& problem, const Mark* labels, std::uint32_t wanted) {
  return {problem.matrix.runtime, problem.space.size(), labels, wanted, problem.fixed_marks()};
}

/// Whether the diagonal alone preconditions the matrix well, as it does a mass matrix.
template <class T>
bool is_mass_like(Problem<T>& problem);

/// Whether most rows are like those of stabilised convection and diffusion.
template <class T>
bool is_transport_like(Problem<T>& problem);

/// The vector that is 1 in the free rows of the constraints' field, if it is a null vector of A and
/// of Aᴴ. The pressure of an enclosed flow is free up to such a constant.
template <class T>
std::optional<DistVectors<T>> constant_null_vector(Problem<T>& given);

}  // namespace strake::detail
