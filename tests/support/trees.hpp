// Helpers for the tests of trees of solvers.
#pragma once

#include "tests/support/solving.hpp"

namespace strake::test {

inline Options options_from(std::string_view json) {
  return options_for("auto", "auto").set_from_json(json);
}

/// Such as "cg(amg(smoother:chebyshev coarse:dense))".
inline std::string outline(const Report::Plan& plan) {
  std::string text =
      (plan.role.empty() || plan.role == "precond" ? "" : plan.role + ":") + plan.name;
  for (const Report::Plan& part : plan.parts)
    text += (&part == plan.parts.data() ? "(" : " ") + outline(part);
  return plan.parts.empty() ? text : text + ")";
}

/// Upwind convection and diffusion on an n × n grid, with imaginary parts if `wind` has one.
inline Reference convection(Count n, Exact wind = 0.5L) {
  Reference a = laplace2d(n);
  for (Count i = 0; i < n * n; ++i) {
    a.at(i, i) += wind;
    if (i % n > 0) a.at(i, i - 1) -= wind;
  }
  return a;
}

inline Reference transposed(const Reference& a, bool conjugates) {
  Reference result(a.cols, a.size());
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i])
      result.at(j, i) = conjugates ? std::conj(value) : value;
  }
  return result;
}

template <class T>
Solved solve_with(Solver<T>& solver, const Matrix<T>& matrix, const Column& b,
                  const Options& overrides = {}) {
  auto x = Vectors<T>::zeros(matrix);
  const Report report = solver.solve(distribute(matrix, {b}), x, overrides);
  return {report, gather(x)};
}

/// M⁻¹·b, through the public interface.
template <class T>
Column preconditioned(Solver<T>& solver, const Matrix<T>& matrix, const Column& b) {
  const std::vector<T> own = rounded<T>(part_of(b, matrix.first_row(), matrix.local_rows()));
  std::vector<T> result(own.size());
  solver.precondition({.data = own.data(), .rows = matrix.local_rows()},
                      {.data = result.data(), .rows = matrix.local_rows()});
  return gather(exact(result));
}

/// The product with an evenly partitioned matrix, and with its adjoint, as a caller's code has
/// them. The matrix must outlive it.
inline Callback<double> product_callback(const Reference& a) {
  const auto multiply = [&a](bool is_adjoint) {
    return [&a, is_adjoint](const double* x, double* y) {
      const Partition rows = Partition::even(a.size(), comm().size());
      const Count own = rows.size(comm().rank());
      const Column whole = gather(exact(std::vector(x, x + own)));
      const Column image = is_adjoint ? transposed(a, true).times(whole) : a.times(whole);
      std::ranges::copy(rounded<double>(part_of(image, rows.first(comm().rank()), own)), y);
    };
  };
  return {multiply(false), Memory::host, multiply(true)};
}

}  // namespace strake::test
