// A matrix as the plans see it. All calls are collective.
#pragma once

#include <functional>
#include <optional>

#include "dist/matrix/dist_product.hpp"
#include "dist/matrix/dist_vectors.hpp"
#include "dist/matrix/inspect.hpp"
#include "dist/solve/callbacks.hpp"

namespace strake::detail {

/// What all attempts share.
template <class T>
struct System {
  explicit System(const DistMatrix<T>& a)
      : matrix(a),
        product(a, StorageChoice::csr),
        space(a.runtime.device(), a.runtime.communicator(), a.local_rows()) {}

  SystemOperator<T>& solved() {
    if (callers_product) return *callers_product;
    return product;
  }
  [[nodiscard]] bool has_callbacks() const { return callers_product || callers_preconditioner; }

  const DistMatrix<T>& matrix;
  DistProduct<T> product;
  VectorSpace space;
  std::optional<DistVectors<T>> near_nullspace;
  std::unique_ptr<CallersOperator<T>> callers_product;
  std::unique_ptr<CallersPreconditioner<T>> callers_preconditioner;
  /// The number by which the user knows a row.
  std::function<Count(Count)> given_row = std::identity();
};

/// What one set-up has learnt of a square matrix.
template <class T>
class Inspection {
 public:
  Inspection(const DistMatrix<T>& inspected, SystemOperator<T>& its_product)
      : matrix(inspected), product(its_product), diagonal(diagonal_of(inspected)) {}

  /// Whether the matrix is Hermitian to rounding, with a diagonal of one sign.
  bool may_be_definite() {
    if (!may_be_definite_) {
      may_be_definite_ =
          diagonal.has_one_sign && is_nearly_hermitian(matrix, product, diagonal.entries);
    }
    return *may_be_definite_;
  }

  const Dominance& dominance() {
    if (!dominance_) dominance_ = dominance_of(matrix, product, diagonal.entries);
    return *dominance_;
  }
  /// As diffusion and upwinding leave a matrix.
  bool is_nearly_dominant() { return 10 * dominance().not_dominant < matrix.rows.total(); }

  const DistMatrix<T>& matrix;
  SystemOperator<T>& product;
  MatrixDiagonal<T> diagonal;

 private:
  std::optional<bool> may_be_definite_;
  std::optional<Dominance> dominance_;
};

}  // namespace strake::detail
