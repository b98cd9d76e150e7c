#include "dist/direct/equilibration.hpp"

#include "kernels/direct/equilibration.hpp"
#include "kernels/sparse/diagonal.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

/// It starts from a unit diagonal, and then scales the constraints. So a saddle point gets the same
/// scaled matrix in any units, which Ruiz's iteration alone would not give it.
template <class T>
Equilibration<T>::Equilibration(Problem<T>& problem, bool is_symmetric)
    : left(problem.space.template vector<T>()), right(problem.space.template vector<T>()) {
  constexpr int kMostSweeps = 12;  // Each halves the exponents, which are below 2¹².
  VectorSpace& space = problem.space;
  const MatrixDiagonal<T>& diagonal = problem.inspection().diagonal;
  DistProduct<T>& transposed = is_symmetric ? problem.product : problem.adjoint().product;
  MultiVector<Wide<T>> sums(space.device(), space.size(), 2);
  space.communicator().check_errors();
  space.each(FillDiagonalScaling<T>{diagonal.entries.data(), left.data()});
  space.each(Copy<T>{left.data(), right.data()});
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    problem.product.apply_magnitudes(right.data(), sums[0]);
    transposed.apply_magnitudes(left.data(), sums[1]);
    const double changed_rows = space.totals(Equilibrate<T>{sums[0], left.data()})[0];
    if (changed_rows + space.totals(Equilibrate<T>{sums[1], right.data()})[0] == 0) break;
  }
  if (diagonal.sign < 0) space.each(Scale<T>{T(-1), left.data()});
}

/// A mode that the factors miss keeps its share of the error, about 1/√n. Its residual then shows
/// whether it is a null vector, or one that a perturbed pivot has hidden.
template <class T>
FactorQuality test_factors(Problem<T>& problem, const Equilibration<T>& scaling,
                           const T* null_vector,
                           const std::function<void(const T* x, T* y)>& solve) {
  // A missed mode falls below this by chance once in 1e5 times, at a million rows.
  constexpr double kGone = 1e-8;
  constexpr double kSlowestRate = 0.25;
  constexpr int kMostSteps = 14;  // The slowest rate reaches that level in so many.
  // Scaled rows sum to 16 at most, and rounding the null vector leaves ε of that.
  constexpr double kNullResidual = 16 * kEpsilon<T>;
  VectorSpace& space = problem.space;
  MultiVector<T> vectors(space.device(), space.size(), 4);
  const auto [error, residual, work, unit_null] =
      std::array{vectors[0], vectors[1], vectors[2], vectors[3]};
  space.communicator().check_errors();
  if (null_vector != nullptr) {
    space.totals(InvertDiagonal<T>{scaling.right.data(), unit_null});
    space.each(MultiplyElements<T>{null_vector, unit_null, unit_null});
    space.each(Scale<T>{from_parts<T>(1 / space.norm(unit_null), 0), unit_null});
  }
  space.each(FillRandom<T>{11, problem.matrix.first_row(), error});
  const double first_size = space.norm(error);
  double size = first_size;
  double image = kInfinity;
  bool has_stalled = false;
  for (int step = 0; step < kMostSteps && size > kGone * first_size; ++step) {
    space.each(MultiplyElements<T>{scaling.right.data(), error, work});
    problem.product.apply({work}, {residual});
    space.each(MultiplyElements<T>{scaling.left.data(), residual, residual});
    const double earlier_image = std::exchange(image, space.norm(residual));
    if (has_stalled && image <= kNullResidual * size) return FactorQuality::singular;
    if (has_stalled && !(image <= kSlowestRate * earlier_image)) return FactorQuality::inaccurate;
    solve(residual, work);
    space.each(Axpy<T>{T(-1), work, error});
    if (null_vector != nullptr)
      space.each(Axpy<T>{static_cast<T>(-space.dot<T>(unit_null, error)), unit_null, error});
    const double earlier_size = std::exchange(size, space.norm(error));
    // A pivot that is only rounding multiplies a null vector by a modest factor at most.
    if (!(size <= 1e3 * first_size)) return FactorQuality::inaccurate;
    has_stalled = size > kSlowestRate * earlier_size;
  }
  return size <= kGone * first_size ? FactorQuality::accurate : FactorQuality::inaccurate;
}

#define STRAKE_INSTANTIATE(T)                                                         \
  template struct Equilibration<T>;                                                   \
  template FactorQuality test_factors(Problem<T>&, const Equilibration<T>&, const T*, \
                                      const std::function<void(const T*, T*)>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
