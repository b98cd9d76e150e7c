// A matrix as the plans see it. Calls that change it are collective.
#pragma once

#include <functional>
#include <optional>

#include "dist/matrix/dist_product.hpp"
#include "dist/matrix/dist_vectors.hpp"
#include "dist/solve/callbacks.hpp"
#include "dist/problem/fixed_unknowns.hpp"

namespace strake::detail {

/// What all attempts share.
template <class T>
class System {
 public:
  explicit System(const DistMatrix<T>& a);

  /// Makes it matrix-free: the caller's function stands for the matrix, which has no entries.
  void replace_product(CallersFunction<T> function);
  /// It voids every attempt on this system.
  void find_fixed_unknowns();
  /// Takes up the matrix's new values. False if they fix other unknowns than the old ones did.
  bool take_new_values();
  /// A caller's product may have changed since the last solve, so its rows are measured anew.
  void begin_solve();

  SystemOperator<T>& solved() {
    if (callers_product_) return *callers_product_;
    return product;
  }
  [[nodiscard]] bool is_square() const { return matrix.rows.total() == matrix.columns.total(); }
  [[nodiscard]] bool is_matrix_free() const { return callers_product_ != nullptr; }
  [[nodiscard]] bool has_callbacks() const { return is_matrix_free() || callers_preconditioner; }

  Inspection<T>& given() { return *inspection_; }
  /// What is left to solve once any fixed unknowns have been set.
  Inspection<T>& remaining() { return fixed_ ? fixed_->decoupled() : given(); }
  /// Null if there are none.
  [[nodiscard]] FixedUnknowns<T>* fixed() const { return fixed_.get(); }
  /// Of the given rows. Without a matrix they are estimates.
  const RowSizes<T>& sizes() { return is_matrix_free() ? *estimated_sizes_ : given().sizes(); }

  const DistMatrix<T>& matrix;
  DistProduct<T> product;
  VectorSpace space;
  std::optional<DistVectors<T>> near_nullspace;
  std::unique_ptr<CallersPreconditioner<T>> callers_preconditioner;
  bool is_known_singular = false;  ///< An attempt has proved it for the present values.
  /// The number by which the user knows a row.
  std::function<Count(Count)> given_row = std::identity();

 private:
  std::unique_ptr<Inspection<T>> inspection_;
  std::unique_ptr<FixedUnknowns<T>> fixed_;
  std::unique_ptr<CallersOperator<T>> callers_product_;
  std::unique_ptr<RowSizes<T>> estimated_sizes_;
  Buffer<T> ones_;
};

}  // namespace strake::detail
