// Naive linear algebra in extended precision, which shares no code with Strake.
#pragma once

#include <complex>
#include <cstdint>
#include <map>
#include <random>
#include <vector>

namespace strake::test {

using Exact = std::complex<long double>;
using Column = std::vector<Exact>;

struct Reference {
  Reference(std::int64_t row_count, std::int64_t column_count)
      : cols(column_count), rows(row_count) {}

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(rows.size()); }
  [[nodiscard]] std::int64_t entries() const;
  [[nodiscard]] long double frobenius_norm() const;
  Exact& at(std::int64_t row, std::int64_t column) { return rows[row][column]; }

  [[nodiscard]] Column times(const Column& x) const;
  [[nodiscard]] Column row_sums() const { return times(Column(cols, 1)); }
  /// ‖b − A·x‖₂ / ‖b‖₂
  [[nodiscard]] double residual(const Column& b, const Column& x) const;
  /// Solves by dense Gauss-Jordan elimination with partial pivoting.
  [[nodiscard]] Column solve(Column b) const;
  [[nodiscard]] Reference scaled(long double factor) const;
  bool operator==(const Reference&) const = default;

  std::int64_t cols;
  std::vector<std::map<std::int64_t, Exact>> rows;
};

long double norm(const Column& x);
/// ‖actual − expected‖₂ / ‖expected‖₂, or the absolute error if `expected` is zero.
double relative_error(const Column& actual, const Column& expected);
Column scaled(Column x, long double factor);

/// Seeded random values that every scalar type represents exactly.
class Random {
 public:
  Random(unsigned seed, bool is_complex) : engine_(seed), is_complex_(is_complex) {}

  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(engine_() % end); }
  Exact value();
  Column column(std::int64_t size);
  /// Rows of 0 to `longest` entries, within `reach` of the diagonal.
  Reference sparse(std::int64_t rows, std::int64_t cols, int longest, std::int64_t reach);
  /// A matrix so diagonally dominant that every method converges quickly. It is positive definite
  /// if Hermitian.
  Reference dominant(std::int64_t n, bool hermitian);

 private:
  std::mt19937_64 engine_;
  bool is_complex_;
};

Reference from_dense(const std::vector<std::vector<double>>& rows);
Reference tridiagonal(std::int64_t n, double below, double diagonal, double above);
/// An arrowhead matrix: a full first row and column, and the diagonal.
Reference arrow(Random& random, std::int64_t n);
Reference laplace2d(std::int64_t n);

}  // namespace strake::test
