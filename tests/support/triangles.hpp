// Naive triangular matrices and solves, for testing the triangular solve and inverse.
#pragma once

#include <bit>

#include "tests/support/convert.hpp"

namespace strake::test {

/// Every combination of triangle, diagonal and operation.
inline std::vector<TriangularOptions> triangular_variants() {
  std::vector<TriangularOptions> all;
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    for (const Diagonal diagonal : {Diagonal::stored, Diagonal::unit}) {
      for (const Operation operation :
           {Operation::none, Operation::transpose, Operation::conjugate_transpose})
        all.push_back({triangle, diagonal, operation});
    }
  }
  return all;
}

/// Forms op(A) explicitly, from the triangle and diagonal that the options select.
inline Reference operated(const Reference& a, const TriangularOptions& options) {
  Reference result(a.size(), a.size());
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) {
      if (options.triangle == Triangle::lower ? j > i : j < i) continue;
      if (options.operation == Operation::none) {
        result.at(i, j) = value;
      } else {
        result.at(j, i) = options.operation == Operation::transpose ? value : std::conj(value);
      }
    }
  }
  for (Count i = 0; i < a.size() && options.diagonal == Diagonal::unit; ++i) result.at(i, i) = 1;
  return result;
}

/// Solves by forward or backward substitution, according to the triangle's shape.
inline Column substituted(const Reference& triangle, Column b) {
  const Count n = triangle.size();
  bool is_upper = false;
  for (Count i = 0; i < n; ++i) is_upper = is_upper || triangle.rows[i].rbegin()->first > i;
  for (Count turn = 0; turn < n; ++turn) {
    const Count i = is_upper ? n - 1 - turn : turn;
    for (const auto& [j, value] : triangle.rows[i]) b[i] -= j != i ? value * b[j] : 0;
    b[i] /= triangle.rows[i].at(i);
  }
  return b;
}

/// Rescales a square matrix so that both triangles are well conditioned, with a stored or a unit
/// diagonal.
inline Reference with_tame_triangles(Random& random, Reference a) {
  for (Count i = 0; i < a.size(); ++i) {
    const auto shrink = static_cast<long double>(2 * std::bit_ceil(a.rows[i].size()));
    for (auto& [j, value] : a.rows[i]) value /= shrink;
    a.at(i, i) = 3.0L + random.value();
  }
  return a;
}

/// The lower Cholesky factor of exp(−((i − j) / 10)²) + nugget·I, rounded to T. An inversion that
/// multiplies by inverted diagonal blocks, instead of solving with them, loses all accuracy on it.
template <class T>
Reference ill_conditioned_triangle(Count n) {
  const long double nugget = kUnit<T> < 1e-10 ? 1e-12L : 1e-6L;
  std::vector<std::vector<long double>> factor(n, std::vector<long double>(n));
  Reference a(n, n);
  for (Count i = 0; i < n; ++i) {
    for (Count j = 0; j <= i; ++j) {
      long double sum =
          std::exp(-std::pow(static_cast<long double>(i - j) / 10, 2)) + (i == j ? nugget : 0);
      for (Count k = 0; k < j; ++k) sum -= factor[i][k] * factor[j][k];
      factor[i][j] = i == j ? std::sqrt(sum) : sum / factor[j][j];
      a.at(i, j) = exact(rounded<T>(factor[i][j]));
    }
  }
  return a;
}

/// LAPACK's test ratio ‖X·A − I‖₁ / (n·‖X‖₁·‖A‖₁·ε), for a column-major X.
template <class T>
double inverse_test_ratio(const Reference& triangle, const Column& x) {
  const Count n = triangle.size();
  Column residual(n * n);
  Column a(n * n);
  for (Count k = 0; k < n; ++k) {
    residual[k * n + k] -= 1;
    for (const auto& [j, value] : triangle.rows[k]) {
      a[j * n + k] = value;
      for (Count i = 0; i < n; ++i) residual[j * n + i] += x[k * n + i] * value;
    }
  }
  const auto one_norm = [n](const Column& matrix) {
    std::vector<long double> sums(n);
    for (Count e = 0; e < n * n; ++e) sums[e / n] += std::abs(matrix[e]);
    return *std::max_element(sums.begin(), sums.end());
  };
  return static_cast<double>(one_norm(residual) / (n * one_norm(x) * one_norm(a) * kUnit<T> / 2));
}

/// The inverse in column-major order.
inline Column inverse_of(const Reference& triangle) {
  Column inverse;
  for (Count j = 0; j < triangle.size(); ++j) {
    Column unit(triangle.size());
    unit[j] = 1;
    const Column column = substituted(triangle, unit);
    inverse.insert(inverse.end(), column.begin(), column.end());
  }
  return inverse;
}

}  // namespace strake::test
