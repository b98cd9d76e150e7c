#include "dist/solve/probes.hpp"

#include "dist/runtime/global_sums.hpp"
#include "dist/solve/accuracy.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/krylov/probe.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Whether most rows annihilate the constants, as those of a stiffness matrix do.
template <class T>
bool is_stiffness(const DistMatrix<T>& matrix) {
  using Sample = SampleRowSums<T>;
  const auto counts =
      global_sums(matrix.runtime, Sample::kSamples, Sample{view_of(matrix), matrix.rows.total()});
  return 2 * counts[1] > counts[0];
}

/// The amplitude to which the probe must reduce its error. A missed mode starts at about 0.15, so
/// it passes with a chance of about six times the level.
///
/// Where a stiffness matrix has such modes, it has them in every element, and some of them show. A
/// mass term hides them, but for a pocket of air in a conductor, say, and that may hold just one.
/// Multigrid converges fast there, so a much lower level costs only a few cycles.
template <class T>
double probe_level(const DistMatrix<T>& matrix, int node_size) {
  if (!is_stiffness(matrix)) return std::max(1e-6, 100 * kEpsilon<T>);
  // Aggregation leaves the rotations of a solid to the smoother, which is slow to remove them.
  return node_size > 1 ? 0.1 : 0.03;
}

/// The largest oscillatory part of the error, or any bound of it that is at most the level.
template <class T>
double largest_oscillation(GlobalMaxima& maxima, FindOscillation<T> kernel, double level) {
  const auto above = [&](double least) {
    kernel.least = least;
    return maxima(kernel.local.rows, kernel);
  };
  // The few rows in the top third of the error's range usually exceed the level, which spares
  // reading the rest of the matrix.
  const double least = std::max(2 * above(kInfinity)[kernel.kWhole] / 3, level);
  const double largest = above(least)[kernel.kOscillatory];
  return largest > level || least == level ? largest : above(level)[kernel.kOscillatory];
}

}  // namespace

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

/// A random e has an equal share in every mode. A mode that M⁻¹ misses, and that lives on a few
/// unknowns, keeps its amplitude there however small a part of the mesh that is. Examples are the
/// gradients under curl-curl, and the motions of a nearly incompressible solid that keep its
/// volume. So the test is in the maximum norm. It leaves out smooth modes: their eigenvalues are
/// bounded by the mesh, and the iterations of a solve show them.
///
/// The steps are those of conjugate gradients for A·e = 0, or of Richardson's method if A is not
/// Hermitian. A cycle can then miss a smooth mode altogether, so those count too.
template <class T>
std::optional<double> probe_cycle(System<T>& system, Preconditioner<T>& inverse, int node_size) {
  // These two only limit the cost where the steps stall.
  constexpr int kMostSteps = 24;
  constexpr int kPatience = 3;
  VectorSpace& space = system.space;
  Inspection<T>& remaining = system.remaining();
  const bool is_hermitian = remaining.may_be_definite();
  const double level = probe_level(remaining.matrix, node_size);
  const T* diagonal = remaining.diagonal.entries.data();
  const ComponentLayout& found = system.problem.remaining().structure().components;
  const ComponentLayout layout =
      found.size == node_size ? found : ComponentLayout{.size = node_size};
  MultiVector<T> vectors(space.device(), space.size(), 4);
  const auto [e, image, direction, work] =
      std::array{vectors[0], vectors[1], vectors[2], vectors[3]};
  GlobalMaxima maxima(system.matrix.runtime);
  inverse.reserve(1);
  space.communicator().check_errors();
  const auto real = [](double value) { return from_parts<T>(value, 0); };

  // Each unknown starts in (−1, 1) / √|aᵢᵢ|, so that its units do not matter.
  space.each(FillRandom<T>{9, system.matrix.first_row(), e});
  space.each(FillDiagonalScaling<T>{diagonal, work});
  space.each(MultiplyElements<T>{work, e, e});
  if (system.fixed() != nullptr) system.fixed()->zero_in(e);
  remaining.product.apply({e}, {image});
  const double norm = space.norm(image);
  const double scale = norm > 0 ? scale_to_one(norm) : 1;
  space.each(Scale<T>{real(scale), image});
  space.each(Fill<T>{T{}, direction});

  const FindOscillation<T> measure{.local = remaining.matrix.split.local.view(),
                                   .diagonal = diagonal,
                                   .layout = layout,
                                   .first_row = system.matrix.first_row(),
                                   .least = kInfinity,
                                   .e = e};
  double milestone = kInfinity;
  int milestone_step = 0;
  double rho = 0;
  for (int step = 1; step <= std::min(milestone_step + kPatience, kMostSteps); ++step) {
    inverse.apply({image}, {work});
    const double earlier_rho = std::exchange(rho, real_part(space.dot<T>(image, work)));
    space.each(Scale<T>{real(is_hermitian && step > 1 ? rho / earlier_rho : 0), direction});
    space.each(Axpy<T>{T(1), work, direction});
    remaining.product.apply({direction}, {work});
    const double length =
        is_hermitian && rho != 0 ? rho / real_part(space.dot<T>(direction, work)) : 1;
    space.each(Axpy<T>{real(-length / scale), direction, e});
    space.each(Axpy<T>{real(-length), work, image});
    const double size = is_hermitian ? largest_oscillation(maxima, measure, level)
                                     : maxima(space.size(), measure)[measure.kWhole];
    if (size <= level) return condition_shown_by(step, level);
    if (size < kProgressFactor * milestone) {
      milestone = size;
      milestone_step = step;
    }
  }
  return {};
}

#define STRAKE_INSTANTIATE(T)                                               \
  template RefinedError refine_an_error(System<T>&, Driver<T>&, Count);     \
  template bool finds_null_vector(System<T>&, Driver<T>&, const T*, Count); \
  template std::optional<double> probe_cycle(System<T>&, Preconditioner<T>&, int);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
