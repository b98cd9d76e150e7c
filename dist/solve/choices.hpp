// Turns the options that were asked for into those that run. All is collective.
#pragma once

#include <strake/options.hpp>

#include <optional>

#include "dist/matrix/inspect.hpp"

namespace strake::detail {

/// Checks the options against what is already fixed, and records that in them.
template <class T>
Options settle_options(const DistMatrix<T>& matrix, Options options);

/// What one set-up has learnt of its matrix. All calls are collective.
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

/// Replaces "auto" in the method, the preconditioner, and the options that those read.
template <class T>
void resolve_choices(Inspection<T>& inspection, bool has_near_nullspace, Options& options);

}  // namespace strake::detail
