#include "dist/solve/least_squares.hpp"

#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/matrix/inspect.hpp"
#include "kernels/krylov/lsqr.hpp"

namespace strake::detail {

template <class T>
LeastSquaresRoom<T>::LeastSquaresRoom(const DistMatrix<T>& matrix, bool scales_columns)
    : adjoint_(matrix.runtime, matrix.columns, matrix.rows, transposed_rows(matrix, true)),
      product_(adjoint_, StorageChoice::no_blocks),
      unknowns_(matrix.runtime.device(), matrix.runtime.communicator(), matrix.local_columns()),
      scales_(unknowns_.vector<T>()),
      problem_{product_, unknowns_, scales_.data(), frobenius_norm(matrix),
               matrix.rows.total() == matrix.columns.total()} {
  const Buffer<double> norms =
      scales_columns ? row_norms(unknowns_.device(), rows_of(adjoint_)) : Buffer<double>();
  const double whole = problem_.frobenius_norm;
  unknowns_.each(LsqrScales<T>{norms.data(), whole > 0 ? whole : 1, scales_.data()});
  unknowns_.device().wait();
}

#define STRAKE_INSTANTIATE(T) template class LeastSquaresRoom<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
