#include "dist/solve/diagnosis.hpp"

#include "dist/preconditioners/option_tree.hpp"
#include "dist/solve/accuracy.hpp"
#include "kernels/sparse/row_sizes.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// A proof that there is no solution, as under pure Neumann conditions.
template <class T>
std::optional<std::string> constant_in_the_way(System<T>& system, MultiVectorView<const Wide<T>> b,
                                               const Tolerances& tolerances) {
  const DistMatrix<T>& matrix = system.matrix;
  VectorSpace& space = system.space;
  if (!annihilates_constants(matrix, system.product) || !system.given().may_be_definite())
    return {};
  Buffer<Wide<T>> constant = space.vector<Wide<T>>();
  space.communicator().check_errors();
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
std::optional<std::string> sign_of_singularity(const Evidence& evidence, const Outcome& outcome) {
  const bool has_whole_factors = evidence.has_whole_factors;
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
  if (method.needs_hermitian() && !keeps_symmetry(plan) && matrix.rows.ranks() > 1 &&
      plan.get("overlap") != "0") {
    return fmt::format("; with overlap {} is not Hermitian, as {} needs; try the preconditioner ic",
                       plan.get("precond"), method.name);
  }
  return outcome.method_failed ? fmt::format("; {}", method.advice) : "";
}

}  // namespace

template <class T>
bool is_bloated(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<const T> x,
                const Tolerances& tolerances) {
  VectorSpace& space = system.space;
  Buffer<Wide<T>> sizes = space.vector<Wide<T>>();
  space.communicator().check_errors();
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
Result measures_of(System<T>& system, MultiVectorView<const Wide<T>> b,
                   MultiVectorView<const T> x) {
  Buffer<Wide<T>> residual = system.space.template vector<Wide<T>>();
  Accuracy<T> accuracy(system, nullptr, nullptr);
  system.space.communicator().check_errors();
  Result result;
  accuracy.describe(b, x, residual.data(), result);
  return result;
}

template <class T>
std::optional<Result> inconsistent_empty_row(System<T>& system, MultiVectorView<const Wide<T>> b,
                                             MultiVectorView<const T> x,
                                             const Tolerances& tolerances) {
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
              MultiVectorView<const Wide<T>> b, const Tolerances& tolerances, Outcome& outcome) {
  if (outcome.status == Status::converged || outcome.status == Status::interrupted) return;
  if (evidence.obstacle) {
    std::tie(outcome.status, outcome.message) = *evidence.obstacle;
    outcome.method_failed = true;
    return;
  }
  const bool is_stuck = outcome.status == Status::stagnated || outcome.status == Status::breakdown;
  if (is_stuck && system.is_square()) {
    const std::optional<std::string> proof = constant_in_the_way(system, b, tolerances);
    if (const auto sign = proof ? proof : sign_of_singularity<T>(evidence, outcome)) {
      outcome.status = Status::singular;
      outcome.message = *sign;
      outcome.method_failed = !proof;
      return;
    }
  }
  if (!outcome.was_too_slow) outcome.message += advice(system, plan, outcome);
}

#define STRAKE_INSTANTIATE(T)                                                                    \
  template bool is_bloated(System<T>&, MultiVectorView<const Wide<T>>, MultiVectorView<const T>, \
                           const Tolerances&);                                                   \
  template std::optional<Result> inconsistent_empty_row(                                         \
      System<T>&, MultiVectorView<const Wide<T>>, MultiVectorView<const T>, const Tolerances&);  \
  template Result measures_of(System<T>&, MultiVectorView<const Wide<T>>,                        \
                              MultiVectorView<const T>);                                         \
  template void diagnose(System<T>&, const Options&, const Evidence&,                            \
                         MultiVectorView<const Wide<T>>, const Tolerances&, Outcome&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
