// Properties of a whole distributed matrix. All are collective.
#pragma once

#include "core/operator.hpp"
#include "core/vector_space.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

template <class T>
struct MatrixDiagonal {
  Buffer<T> entries;  ///< Of this rank's rows.
  Count zeros;
  bool has_one_sign;  ///< As that of a definite matrix has.
  int sign;           ///< Of most of its entries.
};

template <class T>
MatrixDiagonal<T> diagonal_of(const DistMatrix<T>& matrix);

template <class T>
double frobenius_norm(const DistMatrix<T>& matrix);

/// Numbers of rows; see CountDominance.
struct Dominance {
  Count clearly_dominant;
  Count not_dominant;
};

template <class T>
Dominance dominance_of(const DistMatrix<T>& matrix, const Buffer<T>& diagonal,
                       const Buffer<Wide<T>>& row_sizes);

/// Whether A·1 is zero but for rounding, as it is under pure Neumann conditions.
template <class T>
bool annuls_constants(const DistMatrix<T>& matrix, SystemOperator<T>& product);

/// Whether most rows let the first of every `node_size` unknowns move freely, although it is
/// coupled with the others. That tells the displacements of a node where zeros are not stored.
template <class T>
bool annuls_translation(const DistMatrix<T>& matrix, SystemOperator<T>& product, int node_size);

struct ExactSymmetry {
  bool symmetric;
  bool hermitian;
};

/// By a fingerprint, which is wrong about once in 2⁶⁰ times.
template <class T>
ExactSymmetry exact_symmetry(const DistMatrix<T>& matrix);

/// Hermitian but for rounding, as an assembled matrix often is: compares uᴴ(Av) with (Au)ᴴv for
/// seeded random u and v. The diagonal must have no zero.
template <class T>
bool is_nearly_hermitian(const DistMatrix<T>& matrix, Operator<T>& product,
                         const Buffer<T>& diagonal);

/// The same, to a few digits, for a map that has no entries.
template <class T>
bool acts_hermitian(VectorSpace& space, Operator<T>& map, Count first_row);

}  // namespace strake::detail
