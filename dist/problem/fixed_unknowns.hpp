// Codes impose a boundary value g on an unknown by giving it the row d·x = d·g, or by adding a huge
// d to its diagonal and d·g to b. Such an unknown is fixed: its own row sets it.
//
// The solver sets those unknowns first. The residual is then zero in their rows, and a
// preconditioner that solves those rows exactly leaves it so.
// A method on the matrix as given therefore takes the same steps as on the free unknowns alone.
#pragma once

#include <memory>

#include "dist/matrix/dist_product.hpp"
#include "dist/problem/inspection.hpp"
#include "kernels/sparse/fixed_unknowns.hpp"

namespace strake::detail {

/// The given matrix must outlive it. Calls are collective unless they only enqueue kernels.
template <class T>
class FixedUnknowns {
  struct Found;
  class BlockTriangular;

 public:
  /// Null if no unknown is fixed, or if all are and there is nothing to keep apart.
  static std::unique_ptr<FixedUnknowns> find(Inspection<T>& given);
  FixedUnknowns(Inspection<T>& given, Found found);

  /// Takes up new values, in place. False if they fix other unknowns, or in another way, so that
  /// everything made from this must be made anew.
  bool update(Inspection<T>& given);

  [[nodiscard]] Count count() const { return count_; }
  [[nodiscard]] const Mark* marks() const { return marks_.data(); }
  /// Of the decoupled matrix: the given one with zeros in the fixed rows and columns, and a
  /// diagonal there that is like the free rows'. It keeps the pattern, and so any nodes.
  Inspection<T>& decoupled() { return *inspection_; }

  /// x += r / diagonal in the fixed rows.
  void relax(const Wide<T>* r, T* x) const;
  /// x = r / diagonal in the fixed rows, and zero in the others.
  void solve_fixed_rows(const T* r, T* x) const;
  void zero_in(T* x) const;
  /// A preconditioner for the given matrix, from one for the decoupled matrix. That must outlive
  /// the result, or be null for the identity.
  [[nodiscard]] std::unique_ptr<Preconditioner<T>> around(Preconditioner<T>* inner) const;

 private:
  static std::optional<Found> mark(Inspection<T>& given, const Mark* earlier);
  void decouple(Inspection<T>& given, const Found& found);

  const DistMatrix<T>& given_;
  Device& device_;
  Count count_;
  Buffer<Mark> marks_;
  Buffer<T> diagonal_;  ///< As given. Recorded steps read it, so it never moves.
  bool has_penalty_ = false;
  DistMatrix<T> matrix_;
  DistProduct<T> product_;
  std::optional<Inspection<T>> inspection_;
};

}  // namespace strake::detail
