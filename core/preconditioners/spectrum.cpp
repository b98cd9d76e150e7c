// The Lanczos process for D⁻¹A, in the inner product xᴴ|D|y. The operator is self-adjoint in it if
// A is Hermitian and the diagonal D has one sign. From a random u:
//
//     beta = ‖u‖    v = u / beta    u = D⁻¹A·v − beta·previous v    alpha = ⟨v, u⟩    u −= alpha·v
//
// The Ritz values are the eigenvalues of the tridiagonal matrix with the diagonal alpha and the
// off-diagonal beta. The extreme ones converge to the ends of the spectrum from inside. Loss of
// orthogonality only repeats converged values, so there is no reorthogonalisation.
//
// After Lanczos, J. Res. Nat. Bur. Standards 45 (1950), as cited in the documentation of
// Krylov.jl's Lanczos process.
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

struct RitzBounds {
  Interval interval{1, 1};
  bool is_final = false;
};

/// The extreme Ritz values of the steps before any breakdown. A beta below √ε·|alpha| counts as
/// one: the Krylov space is then nearly invariant, and the next vector would be inaccurate.
RitzBounds ritz_bounds(std::span<const LanczosStep> steps, double epsilon) {
  std::vector<double> alphas;
  std::vector<double> betas;
  for (const LanczosStep& step : steps) {
    const double beta = std::sqrt(step.beta_squared);
    const double alpha = step.alpha_beta / beta;
    const double breakdown_level =
        alphas.empty() ? 0 : std::sqrt(epsilon) * std::abs(alphas.back());
    if (!std::isfinite(beta) || beta <= breakdown_level || !std::isfinite(alpha)) break;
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
                           Count first_row, LanczosLimits effort) {
  Buffer<T> current = space.vector<T>();
  Buffer<T> next = space.vector<T>();
  Buffer<T> product = space.vector<T>();
  // Element 0 is a neutral step, so the first real one needs no special case.
  auto steps = Buffer<LanczosStep>::from_host(space.device(),
                                              std::vector(effort.steps + 1, LanczosStep{1, 0}));
  space.communicator().check_errors();
  current.zero();
  space.each(FillRandom<T>{3, first_row, next.data()});
  if (diagonal != nullptr) space.each(DivideBySqrtDiagonal<T>{diagonal, next.data()});

  for (int taken = 1;; ++taken) {
    LanczosStep* step = steps.data() + taken;
    space.sum_into(&step->beta_squared,
                   LanczosSubtract<T>{step - 1, diagonal, current.data(), next.data()});
    std::swap(current, next);
    matrix.apply({current.data()}, {product.data()});
    space.sum_into(&step->alpha_beta,
                   LanczosExtend<T>{step, diagonal, product.data(), current.data(), next.data()});
    if (taken < effort.steps && !effort.enough) continue;
    const auto [interval, is_final] = ritz_bounds(steps.to_host(1, taken), kEpsilon<T>);
    if (is_final || taken == effort.steps || interval.most >= effort.enough) return interval;
  }
}

#define STRAKE_INSTANTIATE(T) \
  template Interval estimate_spectrum(VectorSpace&, Operator<T>&, const T*, Count, LanczosLimits);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
