#include "dist/solve/probes.hpp"

#include "dist/solve/accuracy.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/sparse/diagonal.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
RefinedError refine_an_error(System<T>& system, Driver<T>& driver, Count iterations) {
  VectorSpace& space = system.space;
  Buffer<T> error = space.vector<T>();
  Buffer<T> next = space.vector<T>();
  Buffer<Wide<T>> zeros = space.vector<Wide<T>>();
  Buffer<Wide<T>> residual = space.vector<Wide<T>>();
  space.communicator().check_errors();
  zeros.zero();
  space.each(FillRandom<T>{4, system.matrix.first_row(), error.data()});
  if (system.fixed() != nullptr) system.fixed()->zero_in(error.data());
  double size = space.norm(error.data());
  double rate = 0;
  // The first step leaves what the solver cannot see, and the second shows whether it shrinks.
  for (int step = 0; step < 2 && size > 0; ++step) {
    system.solved().residual(zeros.data(), error.data(), residual.data());
    driver.solve(residual.data(), next.data(), kEpsilon<T>, iterations);
    space.each(ApplyCorrection<T>{1, error.data(), next.data()});
    std::swap(error, next);
    const double before = std::exchange(size, space.norm(error.data()));
    rate = size / before;
  }
  system.solved().residual(zeros.data(), error.data(), residual.data());
  const double image = space.norm(residual.data());
  system.solved().apply_magnitudes(error.data(), residual.data());
  return {rate, image > 0 ? image / space.norm(residual.data()) : 0};
}

/// Refinement takes a random e towards the solution of A·e = 0. It never aims below the rounding
/// floor of e, where a Krylov method would begin to remove the null vectors too.
template <class T>
bool finds_null_vector(System<T>& system, Driver<T>& driver, const T* x, Count iterations) {
  constexpr int kMostSteps = 4;
  if (annihilates_constants(system.matrix, system.solved())) return true;
  VectorSpace& space = system.space;
  Buffer<T> e = space.vector<T>();
  Buffer<T> correction = space.vector<T>();
  Buffer<Wide<T>> residual = space.vector<Wide<T>>();
  Buffer<Wide<T>> terms = space.vector<Wide<T>>();
  Buffer<Wide<T>> terms_of_x = space.vector<Wide<T>>();
  Accuracy<T> accuracy(system, nullptr, nullptr);
  space.communicator().check_errors();
  system.solved().apply_magnitudes(x, terms_of_x.data());
  space.each(FillRandom<T>{4, system.matrix.first_row(), e.data()});
  if (system.fixed() != nullptr) system.fixed()->zero_in(e.data());
  const double first_size = space.norm(e.data());
  for (int step = 0;; ++step) {
    space.each(Fill<Wide<T>>{Wide<T>{}, terms.data()});
    system.solved().residual(terms.data(), e.data(), residual.data());
    system.solved().apply_magnitudes(e.data(), terms.data());
    const auto uncancelled = [&](const Wide<T>* sizes) {
      return accuracy.norms_of(residual.data(), sizes).scaled /
             accuracy.norms_of(terms.data(), sizes).scaled;
    };
    // Unknowns in wildly different units can hide rows from the first norm, but not from the
    // second.
    const double share = uncancelled(system.sizes().values.data());
    if (share <= 8 * kEpsilon<T>) return !(uncancelled(terms_of_x.data()) > std::sqrt(kEpsilon<T>));
    if (step == kMostSteps || space.norm(e.data()) <= std::sqrt(kEpsilon<T>) / 100 * first_size)
      return false;
    driver.solve(residual.data(), correction.data(),
                 std::max(std::sqrt(kEpsilon<T>), kEpsilon<T> / share), iterations);
    space.each(AddCorrection<T>{correction.data(), e.data()});
  }
}

/// A random e has an equal share in every mode. If M⁻¹ misses a family of near-null vectors that
/// spans a fraction f of the space, no number of steps leaves less than about √f of e. That
/// fraction is a seventh or more for the gradients under curl-curl, and over a half for the
/// divergence-free motions of a nearly incompressible solid.
template <class T>
bool shrinks_any_error(System<T>& system, Preconditioner<T>& inverse, double share) {
  // These two only limit the cost where the steps stall.
  constexpr int kMostSteps = 32;
  constexpr double kStalled = 0.98;
  VectorSpace& space = system.space;
  Buffer<T> e = space.vector<T>();
  Buffer<T> image = space.vector<T>();
  Buffer<T> correction = space.vector<T>();
  Buffer<T> roots = space.vector<T>();
  space.communicator().check_errors();
  // Each unknown is weighted by √|aᵢᵢ|, so that its units do not matter.
  space.each(FillDiagonalScaling<T>{system.remaining().diagonal.entries.data(), image.data()});
  space.totals(InvertDiagonal<T>{image.data(), roots.data()});
  space.each(FillRandom<T>{9, system.matrix.first_row(), e.data()});
  space.each(MultiplyElements<T>{image.data(), e.data(), e.data()});
  if (system.fixed() != nullptr) system.fixed()->zero_in(e.data());
  const auto size_of_error = [&] {
    space.each(MultiplyElements<T>{roots.data(), e.data(), image.data()});
    return space.norm(image.data());
  };
  const double first = size_of_error();
  double size = first;
  for (int step = 0; step < kMostSteps && size > share * first; ++step) {
    system.remaining().product.apply({e.data()}, {image.data()});
    const double norm = space.norm(image.data());
    const double scale = norm > 0 ? scale_to_one(norm) : 1;
    space.each(Scale<T>{from_parts<T>(scale, 0), image.data()});
    inverse.apply({image.data()}, {correction.data()});
    space.each(Axpy<T>{from_parts<T>(-1 / scale, 0), correction.data(), e.data()});
    const double before = std::exchange(size, size_of_error());
    if (!(size < kStalled * before)) break;
  }
  return size <= share * first;
}

#define STRAKE_INSTANTIATE(T)                                               \
  template RefinedError refine_an_error(System<T>&, Driver<T>&, Count);     \
  template bool finds_null_vector(System<T>&, Driver<T>&, const T*, Count); \
  template bool shrinks_any_error(System<T>&, Preconditioner<T>&, double);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
