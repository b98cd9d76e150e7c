#include "dist/direct/symmetry.hpp"

#include "kernels/sparse/diagonal.hpp"
#include "kernels/sparse/entrywise.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Compares A·v with Aᴴ·v or Aᵀ·v, row by row. The random v is tried as it is, and then divided by
/// √|aᵢᵢ|, so that the units of some unknowns cannot hide others.
template <class T>
bool acts_as_its_mirror(Problem<T>& problem, bool conjugates) {
  // An entry that sums the terms of some dozens of elements errs by several ε of its row.
  constexpr double kRounding = 32 * kEpsilon<T>;
  VectorSpace& space = problem.space;
  Problem<T>& adjoint = problem.adjoint();
  MultiVector<T> work(space.device(), space.size(), 3);
  const auto [v, image, difference] = std::array{work[0], work[1], work[2]};
  Buffer<Wide<T>> terms = space.vector<Wide<T>>();
  space.communicator().check_errors();
  for (const bool is_scaled : {false, true}) {
    space.each(FillRandom<T>{10, problem.matrix.first_row(), v});
    if (is_scaled) {
      space.each(FillDiagonalScaling<T>{problem.inspection().diagonal.entries.data(), image});
      space.each(MultiplyElements<T>{image, v, v});
    }
    problem.product.apply({v}, {image});
    problem.product.apply_magnitudes(v, terms.data());
    if (!conjugates) space.each(Conjugate<T>{v});
    adjoint.product.apply({v}, {difference});
    if (!conjugates) space.each(Conjugate<T>{difference});
    space.each(Axpy<T>{T(-1), image, difference});
    if (space.totals(CountUncancelled<T>{difference, terms.data(), kRounding})[1] > 0) return false;
  }
  return true;
}

}  // namespace

template <class T>
ExactSymmetry symmetry_to_rounding(Problem<T>& problem) {
  ExactSymmetry found = exact_symmetry(problem.matrix);
  if (found.symmetric || found.hermitian) return found;
  found.hermitian = acts_as_its_mirror(problem, true);
  found.symmetric = kIsComplex<T> ? acts_as_its_mirror(problem, false) : found.hermitian;
  return found;
}

#define STRAKE_INSTANTIATE(T) template ExactSymmetry symmetry_to_rounding(Problem<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
