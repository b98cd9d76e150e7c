#include "dist/solve/diagnosis.hpp"

#include "dist/solve/accuracy.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/sparse/diagonal.hpp"
#include "kernels/sparse/row_sizes.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// A proof that there is no solution, as under pure Neumann conditions.
template <class T>
std::optional<std::string> constant_in_the_way(System<T>& system, Block<const Wide<T>> b,
                                               const Tolerances& tolerances) {
  const DistMatrix<T>& matrix = system.matrix;
  VectorSpace& space = system.space;
  if (!annuls_constants(matrix, system.product) || !system.given().may_be_definite()) return {};
  Buffer<Wide<T>> constant = space.vector<Wide<T>>();
  space.communicator().agree();
  space.each(Fill<Wide<T>>{Wide<T>(1 / std::sqrt(matrix.rows.total())), constant.data()});
  for (Count j = 0; j < b.columns; ++j) {
    const double norm = space.norm(b[j]);
    const double beyond = magnitude(space.dot(constant.data(), b[j]));
    if (beyond <= std::max({tolerances.rtol * norm, tolerances.atol, 8 * kEpsilon<T> * norm}))
      continue;
    return fmt::format(
        "the matrix is singular, with a constant null vector, and b is inconsistent: no residual "
        "can be below {:.1e}; subtract its mean from b",
        beyond / norm);
  }
  return {};
}

template <class T>
std::optional<std::string> sign_of_singularity(const Evidence& evidence, bool has_whole_factors,
                                               const Outcome& outcome) {
  if (evidence.unmatched > 0) {
    return fmt::format(
        "the matrix is singular: no order of its rows leaves under {} zeros on the diagonal, and b "
        "seems inconsistent",
        evidence.unmatched);
  }
  if (evidence.nullity > 0 &&
      (has_whole_factors || (outcome.method_failed && !outcome.was_too_slow))) {
    return fmt::format(
        "the matrix is singular to rounding, with {} or more null vectors, and b seems "
        "inconsistent",
        evidence.nullity);
  }
  const RefinedError& error = evidence.refinement;
  const bool is_null = has_whole_factors || error.image < 8 * kEpsilon<T>;
  if (!(error.rate <= kSuspect) && is_null && outcome.residual > kSuspect)
    return singular_to_rounding<T>();
  return {};
}

template <class T>
std::string advice(System<T>& system, const Options& plan, const Outcome& outcome) {
  const NamedMethod<T>& method = method_named<T>(plan.get("method"));
  Inspection<T>& remaining = system.remaining();
  const DistMatrix<T>& matrix = remaining.matrix;
  if (method.needs_hermitian() && !exact_symmetry(matrix).hermitian) {
    const MatrixDiagonal<T>& diagonal = remaining.diagonal;
    if (diagonal.zeros > 0 || !is_nearly_hermitian(matrix, remaining.product, diagonal.entries)) {
      return fmt::format("; the matrix is not {}, as {} needs; try the method bicgstab or gmres",
                         kIsComplex<T> ? "Hermitian" : "symmetric", method.name);
    }
  }
  if (method.needs_hermitian() && plan.get("precond") == "ilu" && matrix.rows.ranks() > 1 &&
      plan.get("overlap") != "0") {
    return fmt::format(
        "; with overlap ilu is not Hermitian, as {} needs; try the preconditioner ic", method.name);
  }
  return outcome.method_failed ? fmt::format("; {}", method.advice) : "";
}

}  // namespace

template <class T>
RefinedError refine_an_error(System<T>& system, Driver<T>& driver, Count iterations) {
  VectorSpace& space = system.space;
  Buffer<T> error = space.vector<T>();
  Buffer<T> next = space.vector<T>();
  Buffer<Wide<T>> zeros = space.vector<Wide<T>>();
  Buffer<Wide<T>> residual = space.vector<Wide<T>>();
  space.communicator().agree();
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
  if (annuls_constants(system.matrix, system.solved())) return true;
  VectorSpace& space = system.space;
  Buffer<T> e = space.vector<T>();
  Buffer<T> correction = space.vector<T>();
  Buffer<Wide<T>> residual = space.vector<Wide<T>>();
  Buffer<Wide<T>> terms = space.vector<Wide<T>>();
  Buffer<Wide<T>> terms_of_x = space.vector<Wide<T>>();
  Accuracy<T> accuracy(system, nullptr, nullptr);
  space.communicator().agree();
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
  space.communicator().agree();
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

template <class T>
bool is_bloated(System<T>& system, Block<const Wide<T>> b, Block<const T> x,
                const Tolerances& tolerances) {
  VectorSpace& space = system.space;
  Buffer<Wide<T>> sizes = space.vector<Wide<T>>();
  space.communicator().agree();
  for (Count j = 0; j < b.columns; ++j) {
    system.product.apply_magnitudes(x[j], sizes.data());
    const double floor = kEpsilon<T> * space.norm(sizes.data());
    const double norm = space.norm(b[j]);
    if (floor > std::max({tolerances.rtol * norm, tolerances.atol, 1000 * kEpsilon<T> * norm}))
      return true;
  }
  return false;
}

template <class T>
Result measures_of(System<T>& system, Block<const Wide<T>> b, Block<const T> x) {
  Buffer<Wide<T>> residual = system.space.template vector<Wide<T>>();
  Accuracy<T> accuracy(system, nullptr, nullptr);
  system.space.communicator().agree();
  Result result;
  accuracy.describe(b, x, residual.data(), result);
  return result;
}

template <class T>
std::optional<Result> inconsistent_empty_row(System<T>& system, Block<const Wide<T>> b,
                                             Block<const T> x, const Tolerances& tolerances) {
  VectorSpace& space = system.space;
  const Wide<T>* sizes = system.sizes().values.data();
  for (Count j = 0; j < b.columns; ++j) {
    const double beyond = ScaledSquares::norm(space.totals(SumEmptyRows<Wide<T>>{sizes, b[j]}));
    if (beyond <= std::max(tolerances.rtol * space.norm(b[j]), tolerances.atol)) continue;
    const Count end = system.matrix.rows.total();
    const double from_end = GlobalMaxima(system.matrix.runtime)(
        space.size(), FindFirstEmptyRow<Wide<T>>{end - system.matrix.first_row(), sizes, b[j]})[0];
    Result result = measures_of(system, b, x);
    result.status = Status::singular;
    result.message = fmt::format(
        "the matrix is singular, and b is inconsistent: row {} is empty, but {} is not zero there",
        system.given_row(end - static_cast<Count>(from_end)) + 1,
        b.columns > 1 ? fmt::format("column {} of b", j + 1) : "b");
    result.error_estimate = kUnknown;
    result.checks = "the empty rows";
    return result;
  }
  return {};
}

template <class T>
void diagnose(System<T>& system, const Options& plan, const Evidence& evidence,
              Block<const Wide<T>> b, const Tolerances& tolerances, Outcome& outcome) {
  if (outcome.status == Status::converged || outcome.status == Status::interrupted) return;
  if (evidence.obstacle) {
    std::tie(outcome.status, outcome.message) = *evidence.obstacle;
    outcome.method_failed = true;
    return;
  }
  const bool is_stuck = outcome.status == Status::stagnated || outcome.status == Status::breakdown;
  if (is_stuck && system.is_square()) {
    const std::optional<std::string> proof = constant_in_the_way(system, b, tolerances);
    if (const auto sign = proof ? proof
                                : sign_of_singularity<T>(
                                      evidence, is_factorisation(plan.get("method")), outcome)) {
      outcome.status = Status::singular;
      outcome.message = *sign;
      outcome.method_failed = !proof;
      return;
    }
  }
  if (!outcome.was_too_slow) outcome.message += advice(system, plan, outcome);
}

#define STRAKE_INSTANTIATE(T)                                                                    \
  template RefinedError refine_an_error(System<T>&, Driver<T>&, Count);                          \
  template bool is_bloated(System<T>&, Block<const Wide<T>>, Block<const T>, const Tolerances&); \
  template std::optional<Result> inconsistent_empty_row(System<T>&, Block<const Wide<T>>,        \
                                                        Block<const T>, const Tolerances&);      \
  template bool shrinks_any_error(System<T>&, Preconditioner<T>&, double);                       \
  template bool finds_null_vector(System<T>&, Driver<T>&, const T*, Count);                      \
  template Result measures_of(System<T>&, Block<const Wide<T>>, Block<const T>);                 \
  template void diagnose(System<T>&, const Options&, const Evidence&, Block<const Wide<T>>,      \
                         const Tolerances&, Outcome&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
