// Properties of a whole distributed matrix. All functions are collective.
#pragma once

#include "core/operator.hpp"
#include "core/vector_space.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

template <class T>
struct MatrixDiagonal {
  Buffer<T> entries;  ///< Those in this rank's rows.
  Count zeros;
  bool has_one_sign;  ///< True for every definite matrix.
  int sign;           ///< The sign of most of its entries.
};

template <class T>
MatrixDiagonal<T> diagonal_of(const DistMatrix<T>& matrix);

template <class T>
double frobenius_norm(const DistMatrix<T>& matrix);

/// Counts of rows by their diagonal dominance; see CountDominance.
struct Dominance {
  Count clearly_dominant;
  Count not_dominant;
};

template <class T>
Dominance dominance_of(const DistMatrix<T>& matrix, const Buffer<T>& diagonal,
                       const Buffer<Wide<T>>& row_sizes);

/// Whether A·1 is zero up to rounding, as it is under pure Neumann conditions.
template <class T>
bool annihilates_constants(const DistMatrix<T>& matrix, SystemOperator<T>& product);

/// Whether A·t is zero in most rows, where t is 1 at the first of every `node_size` unknowns, even
/// though those are coupled to the others. In elasticity t is a translation, so this reveals the
/// size of a node if the zeros in the blocks are not stored.
template <class T>
bool annihilates_translation(const DistMatrix<T>& matrix, SystemOperator<T>& product,
                             int node_size);

struct ExactSymmetry {
  bool symmetric;
  bool hermitian;
};

/// Compares hashes of the entries, which gives a wrong answer about once in 2⁶⁰ times.
template <class T>
ExactSymmetry exact_symmetry(const DistMatrix<T>& matrix);

/// Whether A is Hermitian up to rounding, as an assembled matrix often is. It compares uᴴ(Av) with
/// (Au)ᴴv for seeded random u and v. The diagonal must have no zero.
template <class T>
bool is_nearly_hermitian(const DistMatrix<T>& matrix, Operator<T>& product,
                         const Buffer<T>& diagonal);

/// The same test, to a few digits, for a matrix-free operator.
template <class T>
bool acts_hermitian(VectorSpace& space, Operator<T>& map, Count first_row);

}  // namespace strake::detail
