// Sparse triangular solves by level scheduling. For a lower triangle, substitution and the level of
// each row are
//
//     xᵢ = (bᵢ − Σⱼ aᵢⱼ·xⱼ) / aᵢᵢ    level(i) = 1 + maxⱼ level(j)    over j < i with aᵢⱼ stored
//
// and a row with no such j has level 0. The rows of one level are independent. The CPU solves one
// level at a time. The GPU starts the rows in the order of their levels, but with no barrier: each
// row waits only for the unknowns that it needs.
//
// Li and Zhang, "Efficient parallel implementations of sparse triangular solves for GPU
// architectures", describe both, as level and element scheduling. They credit the first to Anderson
// and Saad.
#pragma once

#include <strake/pivot.hpp>

#include "core/formats/csr.hpp"
#include "kernels/dense/panels.hpp"
#include "kernels/triangular/substitution.hpp"

namespace strake::detail {

struct TriangleSpec {
  TriangleKind kind;  ///< This describes the stored matrix, before any transposition.
  bool transposes = false;
  bool conjugates = false;
  bool finds_levels = true;
};

/// The number of columns in one pass over the triangle, rounded up to a power of two.
int width_for(Count columns);

/// Returns the number of levels. `levels` receives each row's, indexed by TrianglePattern::turn.
Index find_levels(Device& device, const TrianglePattern& triangle, Buffer<Index>& levels);

/// A copy of one triangle of a square matrix, with its rows in the order in which they are solved.
/// A row's place in that order is its position.
template <class T>
class SparseTriangle {
 public:
  /// Analyses the pattern, and keeps no reference to it.
  SparseTriangle(Device& device, const CsrPattern& pattern, Index entries,
                 const TriangleSpec& spec);

  /// Copies the triangle's values from those of the whole pattern, and waits for the device.
  /// Returns the first zero pivot, if there is one.
  Pivot set_values(const T* values);

  [[nodiscard]] const Levels& levels() const { return levels_; }
  /// The row at each position.
  [[nodiscard]] const Buffer<Index>& order() const { return order_; }

  /// The size of solve()'s workspace. It must be aligned to 16 bytes, as must `unknowns` below.
  [[nodiscard]] Count workspace_size(Count columns) const;
  /// Enqueues x = alpha·op(A)⁻¹·b. The panels' row permutations are ignored, and b may be x.
  void solve(T alpha, Panel<const T> b, Panel<T> x, Count columns, T* workspace) const;

  // solve_by_position and sweep enqueue work on up to kWidestPanel columns, whose panels must give
  // the row at each position. `unknowns` has unknowns_size(columns) elements. It receives the
  // result by position, with width_for(columns) values for each.

  [[nodiscard]] Count unknowns_size(Count columns) const;
  void solve_by_position(Panel<const T> b, Panel<T> x, int columns, T* unknowns) const;
  /// One Jacobi sweep from `guess`, or from zero if that is null.
  void sweep(Panel<const T> b, Panel<T> x, int columns, const T* guess, T* unknowns) const;

 private:
  void analyse(const TrianglePattern& triangle);
  [[nodiscard]] Substitute<T> substitution(T alpha, Panel<const T> b, Panel<T> x, int columns,
                                           T* unknowns) const;
  void run(const Substitute<T>& kernel) const;

  Device& device_;
  TriangleSpec spec_;
  Levels levels_;
  int lanes_per_row_ = 1;
  Buffer<Index> level_starts_;
  Buffer<Index> order_;
  Csr<T> strict_;
  Buffer<T> diagonal_;
  // These map the copy's entries to those of the given matrix, for set_values.
  Buffer<Index> first_entries_;
  Buffer<Index> diagonal_entries_;
  Buffer<Index> transposed_slots_;
};

}  // namespace strake::detail
