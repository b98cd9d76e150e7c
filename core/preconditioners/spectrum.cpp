#include "core/preconditioners/spectrum.hpp"

#include <span>
#include <utility>
#include <vector>

#include "kernels/dense/library.hpp"
#include "kernels/preconditioners/lanczos.hpp"
#include "kernels/sparse/diagonal.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

struct Reading {
  Interval interval{1, 1};
  bool is_final = false;
};

/// From the steps before any breakdown.
Reading read_steps(std::span<const LanczosStep> steps, double epsilon) {
  std::vector<double> alphas;
  std::vector<double> betas;
  for (const LanczosStep& step : steps) {
    const double beta = std::sqrt(step.square);
    const double alpha = step.dot / beta;
    const double noise = alphas.empty() ? 0 : std::sqrt(epsilon) * std::abs(alphas.back());
    if (!std::isfinite(beta) || beta <= noise || !std::isfinite(alpha)) break;
    if (!alphas.empty()) betas.push_back(beta);
    alphas.push_back(alpha);
  }
  if (alphas.empty()) return {.is_final = true};
  const std::vector<double> eigenvalues = cpu::tridiagonal_eigenvalues(alphas, betas);
  return {{eigenvalues.front(), eigenvalues.back()}, alphas.size() < steps.size()};
}

}  // namespace

template <class T>
Interval estimate_spectrum(VectorSpace& space, Operator<T>& matrix, const T* diagonal,
                           Count first_row, LanczosEffort effort) {
  Buffer<T> current = space.vector<T>();
  Buffer<T> next = space.vector<T>();
  Buffer<T> product = space.vector<T>();
  // The first stands before the first step, and changes nothing.
  auto steps = Buffer<LanczosStep>::from_host(space.device(),
                                              std::vector(effort.steps + 1, LanczosStep{1, 0}));
  space.communicator().check_errors();
  current.zero();
  space.each(FillRandom<T>{3, first_row, next.data()});
  if (diagonal != nullptr) space.each(WeighByDiagonal<T>{diagonal, next.data()});

  for (int taken = 1;; ++taken) {
    LanczosStep* step = steps.data() + taken;
    space.sum_into(&step->square,
                   LanczosSubtract<T>{step - 1, diagonal, current.data(), next.data()});
    std::swap(current, next);
    matrix.apply({current.data()}, {product.data()});
    space.sum_into(&step->dot,
                   LanczosExtend<T>{step, diagonal, product.data(), current.data(), next.data()});
    if (taken < effort.steps && !effort.enough) continue;
    const auto [interval, is_final] = read_steps(steps.to_host(1, taken), kEpsilon<T>);
    if (is_final || taken == effort.steps || interval.most >= effort.enough) return interval;
  }
}

#define STRAKE_INSTANTIATE(T) \
  template Interval estimate_spectrum(VectorSpace&, Operator<T>&, const T*, Count, LanczosEffort);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
