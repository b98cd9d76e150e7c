// The Lanczos process for D⁻¹A, in the inner product xᴴ|D|y. The operator is self-adjoint in it if
// A is Hermitian and the diagonal D has one sign. From a random u:
//
//     beta = ‖u‖    v = u / beta    alpha = ⟨v, D⁻¹A·v⟩    u = D⁻¹A·v − alpha·v − beta·previous v
//
// The Ritz values are the eigenvalues of the tridiagonal matrix with the diagonal alpha and the
// off-diagonal beta. The extreme ones converge to the ends of the spectrum from inside. Loss of
// orthogonality only repeats converged values, so there is no reorthogonalisation.
//
// After Lanczos, J. Res. Nat. Bur. Standards 45 (1950), as cited in the documentation of
// Krylov.jl's Lanczos process.
#include "core/preconditioners/spectrum.hpp"

#include <algorithm>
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
    const double alpha = step.energy / step.beta_squared;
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

/// One operator's process. Its scalars lie `stride` apart in an array that all processes share.
template <class T>
class Process {
 public:
  Process(Device& device, const SpectrumProblem<T>& problem, LanczosStep* steps, Count stride)
      : device_(device),
        problem_(problem),
        steps_(steps),
        stride_(stride),
        current_(device, problem.rows),
        previous_(device, problem.rows),
        product_(device, problem.rows) {
    previous_.zero();
    for_each(device, problem.rows, FillRandom<T>{3, problem.first_row, current_.data()});
    if (problem.diagonal != nullptr)
      for_each(device, problem.rows, DivideBySqrtDiagonal<T>{problem.diagonal, current_.data()});
  }

  /// Leaves this rank's share of the scalars of step `taken`, which counts from 1.
  void measure(int taken) {
    if (taken > 1) {
      for_each(device_, problem_.rows,
               LanczosAdvance<T>{step(taken - 1), step(taken - 2), problem_.diagonal,
                                 product_.data(), current_.data(), previous_.data()});
      std::swap(current_, previous_);
    }
    problem_.matrix->apply({current_.data()}, {product_.data()});
    reduce(device_, problem_.rows,
           LanczosMeasure<T>{problem_.diagonal, product_.data(), current_.data()},
           &step(taken)->beta_squared);
  }

  [[nodiscard]] bool may_end_after(int taken) const {
    return !result && (taken == problem_.effort.steps || problem_.effort.enough);
  }
  void judge(std::span<const LanczosStep> own_steps) {
    const auto [interval, is_final] = ritz_bounds(own_steps, kEpsilon<T>);
    if (is_final || std::ssize(own_steps) == problem_.effort.steps ||
        (problem_.effort.enough && interval.most >= *problem_.effort.enough))
      result = interval;
  }

  std::optional<Interval> result;

 private:
  [[nodiscard]] LanczosStep* step(int number) const { return steps_ + number * stride_; }

  Device& device_;
  const SpectrumProblem<T>& problem_;
  LanczosStep* steps_;
  Count stride_;
  Buffer<T> current_;
  Buffer<T> previous_;
  Buffer<T> product_;
};

}  // namespace

template <class T>
std::vector<Interval> estimate_spectra(Device& device, Communicator& communicator,
                                       const std::vector<SpectrumProblem<T>>& problems) {
  const Count count = std::ssize(problems);
  if (count == 0) return {};
  int most_steps = 0;
  for (const auto& problem : problems) most_steps = std::max(most_steps, problem.effort.steps);
  // Step 0 is neutral, so the first real one needs no special case.
  auto steps = Buffer<LanczosStep>::from_host(
      device, std::vector((most_steps + 1) * count, LanczosStep{1, 0}));
  std::vector<Process<T>> processes;
  processes.reserve(count);
  for (Count k = 0; k < count; ++k)
    processes.emplace_back(device, problems[k], steps.data() + k, count);
  communicator.check_errors();

  const auto is_running = [](const Process<T>& process) { return !process.result; };
  for (int taken = 1; std::ranges::any_of(processes, is_running); ++taken) {
    for (Process<T>& process : processes)
      if (is_running(process)) process.measure(taken);
    communicator.sum(&steps.data()[taken * count].beta_squared,
                     static_cast<int>(count) * LanczosMeasure<T>::kSums);
    std::vector<LanczosStep> all;
    for (Count k = 0; k < count; ++k) {
      if (!processes[k].may_end_after(taken)) continue;
      if (all.empty()) all = steps.to_host(count, taken * count);
      std::vector<LanczosStep> own(taken);
      for (int step = 0; step < taken; ++step) own[step] = all[step * count + k];
      processes[k].judge(own);
    }
  }
  std::vector<Interval> intervals(count);
  std::ranges::transform(processes, intervals.begin(),
                         [](const auto& it) { return it.result.value(); });
  return intervals;
}

#define STRAKE_INSTANTIATE(T)                                             \
  template std::vector<Interval> estimate_spectra(Device&, Communicator&, \
                                                  const std::vector<SpectrumProblem<T>>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
