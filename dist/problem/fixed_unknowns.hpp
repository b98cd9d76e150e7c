// Codes impose a boundary value g on an unknown by giving it the row d·x = d·g, or by adding a huge
// d to its diagonal and d·g to b. Such an unknown is fixed: its own row sets it. With the fixed
// unknowns first, the matrix is
//
//     A = [ D  B ]
//         [ C  K ]
//
// where B is zero, or negligible beside D. The solver sets the fixed unknowns first. The residual
// is then zero in their rows, and a preconditioner that solves those rows exactly leaves it so. A
// method on A therefore takes the same steps as it would on K alone.
#pragma once

#include <memory>

#include "dist/problem/problem.hpp"

namespace strake::detail {

/// The given matrix must outlive it. Calls are collective unless they only enqueue kernels.
template <class T>
class FixedUnknowns {
  struct Found;

 public:
  /// Null if no unknown is fixed, or if all are and there is nothing to keep apart.
  static std::unique_ptr<FixedUnknowns> find(Inspection<T>& given);
  /// Fixes the same unknowns as `model`, in another matrix with the same partition.
  static std::unique_ptr<FixedUnknowns> like(const FixedUnknowns& model, Inspection<T>& given);
  FixedUnknowns(Inspection<T>& given, Found found);

  /// Takes up new values, in place. False if they fix other unknowns, or in another way, so that
  /// everything made from this must be made anew.
  bool update(Inspection<T>& given);
  /// The same for one that like() has made.
  bool follow(const FixedUnknowns& model, Inspection<T>& given);

  [[nodiscard]] Count count() const { return count_; }
  [[nodiscard]] const Mark* marks() const { return marks_.data(); }
  /// The given matrix's diagonal. Recorded steps read it, so it never moves.
  [[nodiscard]] const T* diagonal() const { return diagonal_.data(); }
  /// Whether B is not zero, as under a penalty.
  [[nodiscard]] bool depends_on_free() const { return depends_on_free_; }
  /// Its matrix is diag(δ·I, K), where δ is like the diagonal entries of K. It keeps the pattern of
  /// A, and so any nodes.
  Problem<T>& decoupled() { return *decoupled_; }

  /// x += D⁻¹r in the fixed rows.
  void relax(const Wide<T>* r, T* x) const;
  void zero_in(T* x) const;
  /// Subtracts C·D⁻¹ times the fixed rows of r from its free rows. `product` multiplies by A, and
  /// the two other vectors are overwritten.
  void eliminate_columns(Operator<T>& product, T* r, T* scratch, T* image) const;

 private:
  static std::optional<Found> mark(Inspection<T>& given, const Mark* earlier);
  [[nodiscard]] Found copy_of_marks() const;
  /// Returns whether depends_on_free() stays as it was.
  bool decouple(Inspection<T>& given, const Found& found);

  const DistMatrix<T>& given_;
  Device& device_;
  Count count_;
  Buffer<Mark> marks_;
  Buffer<T> diagonal_;
  double typical_diagonal_ = 1;
  bool depends_on_free_ = false;
  DistMatrix<T> matrix_;
  std::unique_ptr<Problem<T>> decoupled_;
};

}  // namespace strake::detail
