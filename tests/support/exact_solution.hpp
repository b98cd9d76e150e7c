// Computes the solution of a large square system to full double precision.
#pragma once

#include <optional>
#include <vector>

#include "dist/api/states.hpp"
#include "dist/matrix/global_rows.hpp"

namespace strake::test {

#ifdef __SIZEOF_FLOAT128__
using Quadruple = __float128;
#else
using Quadruple = long double;
#endif

/// ‖x − exact‖∞ / ‖exact‖∞, from each rank's part of both vectors. This is collective.
template <class T>
double largest_error(detail::HostCommunicator& comm, const std::vector<T>& x,
                     const std::vector<T>& exact) {
  double error = 0;
  double value = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    error = std::max<double>(error, std::abs(x[i] - exact[i]));
    value = std::max<double>(value, std::abs(exact[i]));
  }
  return comm.max(error) / comm.max(value);
}

/// Iterative refinement with residuals in quadruple precision. MUMPS supplies only
/// the corrections, so the limit does not depend on any of Strake's own checks. All calls are
/// collective.
template <class T>
class ExactSolver {
 public:
  explicit ExactSolver(const Matrix<T>& matrix)
      : matrix_(matrix),
        factors_(matrix, Options().set("method", "direct").set("direct_solver", "mumps")) {
    const auto rows = detail::rows_of(detail::Access::state(matrix).matrix);
    offsets_ = rows.offsets.to_host();
    columns_ = rows.columns.to_host();
    values_ = detail::copy_as<T, detail::Native<T>>(rows.values.to_host());
  }

  /// This rank's part of A·x.
  [[nodiscard]] std::vector<T> times(std::vector<T> x) const {
    for (T& value : x) value = -value;
    return residual(std::vector<T>(offsets_.size() - 1), x);
  }

  /// Returns nothing if the refinement does not converge, as on a singular matrix.
  std::optional<std::vector<T>> solve(const std::vector<T>& b) {
    // A useful factorisation gains several digits a step, so needing more steps means failure.
    constexpr int kMostSteps = 10;
    std::vector<T> x(b.size());
    for (int step = 0; step < kMostSteps; ++step) {
      const std::vector<T> r = residual(b, x);
      const std::vector<T> before = x;
      std::vector<T> d(b.size());
      const auto rows = static_cast<std::int64_t>(b.size());
      factors_.precondition({.data = r.data(), .rows = rows}, {.data = d.data(), .rows = rows});
      for (std::size_t i = 0; i < x.size(); ++i) x[i] += d[i];
      if (largest_error(comm(), before, x) <= 8 * detail::kEpsilon<detail::Native<T>>) return x;
    }
    return {};
  }

 private:
  [[nodiscard]] detail::HostCommunicator& comm() const {
    return detail::Access::state(matrix_).runtime->comm();
  }

  [[nodiscard]] std::vector<T> residual(std::vector<T> b, const std::vector<T>& x) const {
    const std::vector<T> whole = comm().concatenate(x);
    for (std::size_t i = 0; i < b.size(); ++i) {
      Quadruple real = std::real(b[i]);
      Quadruple imaginary = std::imag(b[i]);
      for (auto e = offsets_[i]; e < offsets_[i + 1]; ++e) {
        const Quadruple a = std::real(values_[e]);
        const T operand = whole[columns_[e]];
        real -= a * std::real(operand);
        if constexpr (!std::is_floating_point_v<T>) {
          const Quadruple c = values_[e].imag();
          real += c * operand.imag();
          imaginary -= a * operand.imag() + c * operand.real();
        }
      }
      if constexpr (std::is_floating_point_v<T>) {
        b[i] = static_cast<T>(real);
      } else {
        b[i] = static_cast<T>(
            std::complex<double>(static_cast<double>(real), static_cast<double>(imaginary)));
      }
    }
    return b;
  }

  Matrix<T> matrix_;
  Solver<T> factors_;
  std::vector<detail::Index> offsets_;
  std::vector<detail::Count> columns_;
  std::vector<T> values_;
};

}  // namespace strake::test
