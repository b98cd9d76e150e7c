#include "core/preconditioners/spectrum.hpp"

#include <utility>
#include <vector>

#include "kernels/dense/library.hpp"
#include "kernels/preconditioners/chebyshev.hpp"
#include "kernels/sparse/diagonal.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
Interval estimate_spectrum(VectorSpace& space, Operator<T>& matrix, const T* diagonal,
                           Count first_row, LanczosEffort effort) {
  Buffer<T> current = space.vector<T>();
  Buffer<T> next = space.vector<T>();
  Buffer<T> product = space.vector<T>();
  space.communicator().agree();
  current.zero();
  space.each(FillRandom<T>{3, first_row, next.data()});
  if (diagonal != nullptr) space.each(WeighByDiagonal<T>{diagonal, next.data()});

  Interval found{1, 1};
  std::vector<double> alphas;
  std::vector<double> betas;
  for (double alpha = 0; alphas.size() < effort.steps;) {
    const double beta = std::sqrt(space.totals(
        LanczosSubtract<T>{static_cast<Real<T>>(alpha), diagonal, current.data(), next.data()})[0]);
    if (!std::isfinite(beta) || beta <= std::sqrt(kEpsilon<T>) * std::abs(alpha)) break;
    space.each(Scale<T>{from_parts<T>(1 / beta, 0), next.data()});
    std::swap(current, next);
    matrix.apply({current.data()}, {product.data()});
    alpha = space.totals(LanczosExtend<T>{static_cast<Real<T>>(beta), diagonal, product.data(),
                                          current.data(), next.data()})[0];
    if (!std::isfinite(alpha)) break;
    if (!alphas.empty()) betas.push_back(beta);
    alphas.push_back(alpha);
    const std::vector<double> eigenvalues = cpu::tridiagonal_eigenvalues(alphas, betas);
    found = {eigenvalues.front(), eigenvalues.back()};
    if (found.most >= effort.enough) break;
  }
  return found;
}

#define STRAKE_INSTANTIATE(T) \
  template Interval estimate_spectrum(VectorSpace&, Operator<T>&, const T*, Count, LanczosEffort);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
