#pragma once

#include <strake/pivot.hpp>

#include "core/formats/csr.hpp"
#include "kernels/dense/panels.hpp"
#include "kernels/triangular/substitution.hpp"

namespace strake::detail {

struct TriangleSpec {
  TriangleKind kind;  ///< Of the matrix as it is stored.
  bool transposes = false;
  bool conjugates = false;
  bool finds_levels = true;
};

/// The width of one pass over that many columns: a power of two.
int width_for(Count columns);

/// Returns how many levels there are. `levels` gets each row's, by its turn.
Index find_levels(Device& device, const TrianglePattern& triangle, Buffer<Index>& levels);

/// A copy of one triangle of a square matrix, with its rows in the order in which they are solved.
/// A row's place in that order is its position.
template <class T>
class SparseTriangle {
 public:
  /// Analyses the pattern. Nothing of it is kept.
  SparseTriangle(Device& device, const CsrPattern& pattern, Index entries,
                 const TriangleSpec& spec);

  /// Takes the values of the whole pattern, and waits.
  Pivot set_values(const T* values);

  [[nodiscard]] const Levels& levels() const { return levels_; }
  /// The row at each position.
  [[nodiscard]] const Buffer<Index>& order() const { return order_; }

  /// What solve() needs. It must be aligned to 16 bytes, as must any unknowns.
  [[nodiscard]] Count workspace_size(Count columns) const;
  /// Enqueues x = alpha·op(A)⁻¹·b. The panels have no order of their own, and may be the same.
  void solve(T alpha, Panel<const T> b, Panel<T> x, Count columns, T* workspace) const;

  // These two enqueue work on up to kWidestPanel columns, whose panels give the row at each
  // position. `unknowns` has unknowns_size(columns) places, and gets the result by position,
  // width_for(columns) apart.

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
  // Where the values come from.
  Buffer<Index> first_entries_;
  Buffer<Index> diagonal_entries_;
  Buffer<Index> transposed_slots_;
};

}  // namespace strake::detail
