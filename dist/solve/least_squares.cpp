#include "dist/solve/least_squares.hpp"

#include "dist/matrix/global_rows.hpp"
#include "kernels/krylov/lsqr.hpp"

namespace strake::detail {

template <class T>
LeastSquaresSetUp<T>::LeastSquaresSetUp(Problem<T>& problem, bool scales_columns)
    : scales_(problem.adjoint().space.template vector<T>()),
      least_squares_{.adjoint = problem.adjoint().product,
                     .unknowns = problem.adjoint().space,
                     .scales = scales_.data(),
                     .frobenius_norm = frobenius_norm(problem.matrix),
                     .is_square = problem.matrix.rows.total() == problem.matrix.columns.total()} {
  Problem<T>& adjoint = problem.adjoint();
  Device& device = adjoint.space.device();
  adjoint.store_as(StorageChoice::no_blocks);
  const Buffer<double> norms =
      scales_columns ? row_norms(device, rows_of(adjoint.matrix)) : Buffer<double>();
  const double whole = least_squares_.frobenius_norm;
  adjoint.space.each(LsqrScales<T>{norms.data(), whole > 0 ? whole : 1, scales_.data()});
  device.wait();
}

#define STRAKE_INSTANTIATE(T) template class LeastSquaresSetUp<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
