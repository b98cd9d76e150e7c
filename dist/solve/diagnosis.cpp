#include "dist/solve/diagnosis.hpp"

#include "kernels/krylov/correction.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// A proof that there is no solution, as under pure Neumann conditions.
template <class T>
std::optional<std::string> constant_in_the_way(System<T>& system, Block<const Wide<T>> b,
                                               const Limits& limits) {
  const DistMatrix<T>& matrix = system.matrix;
  VectorSpace& space = system.space;
  if (!annuls_constants(matrix, system.product) ||
      !Inspection<T>(matrix, system.product).may_be_definite())
    return {};
  Buffer<Wide<T>> constant = space.vector<Wide<T>>();
  space.communicator().agree();
  space.each(Fill<Wide<T>>{Wide<T>(1 / std::sqrt(matrix.rows.total())), constant.data()});
  for (Count j = 0; j < b.columns; ++j) {
    const double norm = space.norm(b[j]);
    const double beyond = magnitude(space.dot(constant.data(), b[j]));
    if (beyond <= std::max({limits.rtol * norm, limits.atol, 8 * kEpsilon<T> * norm})) continue;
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
  const DistMatrix<T>& matrix = system.matrix;
  if (method.needs_hermitian() && !exact_symmetry(matrix).hermitian) {
    const MatrixDiagonal<T> diagonal = diagonal_of(matrix);
    if (diagonal.zeros > 0 || !is_nearly_hermitian(matrix, system.product, diagonal.entries)) {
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
  double size = space.norm(error.data());
  double rate = 0;
  // The first step leaves what the solver cannot see, and the second shows whether it shrinks.
  for (int step = 0; step < 2 && size > 0; ++step) {
    system.solved().residual(zeros.data(), error.data(), residual.data());
    next.zero();
    driver.solve({residual.data()}, {next.data()}, {kEpsilon<T>, 0, iterations, {}}, {});
    space.each(ApplyCorrection<T>{1, error.data(), next.data()});
    std::swap(error, next);
    const double before = std::exchange(size, space.norm(error.data()));
    rate = size / before;
  }
  system.solved().residual(zeros.data(), error.data(), residual.data());
  const double image = space.norm(residual.data());
  system.product.apply_magnitudes(error.data(), residual.data());
  return {rate, image > 0 ? image / space.norm(residual.data()) : 0};
}

template <class T>
bool is_bloated(System<T>& system, Block<const Wide<T>> b, Block<const T> x, const Limits& limits) {
  VectorSpace& space = system.space;
  Buffer<Wide<T>> sizes = space.vector<Wide<T>>();
  space.communicator().agree();
  for (Count j = 0; j < b.columns; ++j) {
    system.product.apply_magnitudes(x[j], sizes.data());
    const double floor = kEpsilon<T> * space.norm(sizes.data());
    const double norm = space.norm(b[j]);
    if (floor > std::max({limits.rtol * norm, limits.atol, 1000 * kEpsilon<T> * norm})) return true;
  }
  return false;
}

template <class T>
void diagnose(System<T>& system, const Options& plan, const Evidence& evidence,
              Block<const Wide<T>> b, const Limits& limits, Outcome& outcome) {
  if (outcome.status == Status::converged || outcome.status == Status::interrupted) return;
  if (evidence.obstacle) {
    std::tie(outcome.status, outcome.message) = *evidence.obstacle;
    outcome.method_failed = true;
    return;
  }
  const bool is_stuck = outcome.status == Status::stagnated || outcome.status == Status::breakdown;
  if (is_stuck && system.matrix.rows.total() == system.matrix.columns.total()) {
    const std::optional<std::string> proof = constant_in_the_way(system, b, limits);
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

#define STRAKE_INSTANTIATE(T)                                                                \
  template RefinedError refine_an_error(System<T>&, Driver<T>&, Count);                      \
  template bool is_bloated(System<T>&, Block<const Wide<T>>, Block<const T>, const Limits&); \
  template void diagnose(System<T>&, const Options&, const Evidence&, Block<const Wide<T>>,  \
                         const Limits&, Outcome&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
