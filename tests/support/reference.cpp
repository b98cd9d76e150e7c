#include "tests/support/reference.hpp"

#include <algorithm>

namespace strake::test {

std::int64_t Reference::entries() const {
  std::int64_t count = 0;
  for (const auto& row : rows) count += std::ssize(row);
  return count;
}

long double Reference::frobenius_norm() const {
  Column values;
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) values.push_back(value);
  }
  return norm(values);
}

Column Reference::times(const Column& x) const {
  Column y(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto& [j, value] : rows[i]) y[i] += value * x.at(j);
  }
  return y;
}

double Reference::residual(const Column& b, const Column& x) const {
  return relative_error(times(x), b);
}

Column Reference::solve(Column b) const {
  const std::int64_t n = size();
  std::vector<Column> dense(n, Column(n));
  for (std::int64_t i = 0; i < n; ++i) {
    for (const auto& [j, value] : rows[i]) dense[i][j] = value;
  }
  for (std::int64_t k = 0; k < n; ++k) {
    const auto pivot = std::max_element(
        dense.begin() + k, dense.end(),
        [&](const Column& p, const Column& q) { return std::abs(p[k]) < std::abs(q[k]); });
    std::swap(b[k], b[pivot - dense.begin()]);
    std::swap(dense[k], *pivot);
    for (std::int64_t i = 0; i < n; ++i) {
      if (i == k) continue;
      const Exact factor = dense[i][k] / dense[k][k];
      for (std::int64_t j = k; j < n; ++j) dense[i][j] -= factor * dense[k][j];
      b[i] -= factor * b[k];
    }
  }
  for (std::int64_t i = 0; i < n; ++i) b[i] /= dense[i][i];
  return b;
}

Reference Reference::scaled(long double factor) const {
  Reference result = *this;
  for (auto& row : result.rows) {
    for (auto& [column, value] : row) value *= factor;
  }
  return result;
}

long double norm(const Column& x) {
  long double squares = 0;
  for (const Exact value : x) squares += std::norm(value);
  return std::sqrt(squares);
}

double relative_error(const Column& actual, const Column& expected) {
  if (actual.size() != expected.size()) return std::numeric_limits<double>::infinity();
  Column difference = actual;
  for (std::size_t i = 0; i < actual.size(); ++i) difference[i] -= expected[i];
  const long double size = norm(expected);
  return static_cast<double>(norm(difference) / (size > 0 ? size : 1));
}

Column scaled(Column x, long double factor) {
  for (Exact& value : x) value *= factor;
  return x;
}

Exact Random::value() {
  const auto part = [&] { return static_cast<long double>(below(4097) - 2048) / 2048; };
  const long double real = part();
  return {real, is_complex_ ? part() : 0};
}

Column Random::column(std::int64_t size) {
  Column x(size);
  std::generate(x.begin(), x.end(), [&] { return value(); });
  return x;
}

Reference Random::sparse(std::int64_t rows, std::int64_t cols, int longest, std::int64_t reach) {
  Reference a(rows, cols);
  for (std::int64_t i = 0; i < rows && cols > 0; ++i) {
    const std::int64_t first = std::clamp<std::int64_t>(i - reach, 0, cols - 1);
    const std::int64_t last = std::min(i + reach, cols - 1);
    for (std::int64_t k = below(longest + 1); k > 0; --k) {
      const std::int64_t j = first + below(last - first + 1);
      a.at(i, j) = value();
    }
  }
  return a;
}

Reference Random::dominant(std::int64_t n, bool hermitian) {
  Reference a(n, n);
  for (std::int64_t entry = 0; entry < 2 * n; ++entry) {
    const std::int64_t i = below(n);
    const std::int64_t j = below(n);
    a.at(i, j) = value();
    a.at(j, i) = hermitian ? std::conj(a.at(i, j)) : value();
  }
  for (std::int64_t i = 0; i < n; ++i) a.at(i, i) = static_cast<long double>(24 + below(8));
  return a;
}

Reference from_dense(const std::vector<std::vector<double>>& rows) {
  Reference a(std::ssize(rows), std::ssize(rows.at(0)));
  for (std::int64_t i = 0; i < a.size(); ++i) {
    for (std::int64_t j = 0; j < a.cols; ++j) {
      if (rows[i][j] != 0) a.at(i, j) = rows[i][j];
    }
  }
  return a;
}

Reference tridiagonal(std::int64_t n, double below, double diagonal, double above) {
  Reference a(n, n);
  for (std::int64_t i = 0; i < n; ++i) {
    a.at(i, i) = diagonal;
    if (i > 0 && below != 0) a.at(i, i - 1) = below;
    if (i + 1 < n && above != 0) a.at(i, i + 1) = above;
  }
  return a;
}

Reference arrow(Random& random, std::int64_t n) {
  Reference a(n, n);
  for (std::int64_t i = 0; i < n; ++i) {
    a.at(i, i) = random.value();
    a.at(0, i) = random.value();
    a.at(i, 0) = random.value();
  }
  return a;
}

Reference laplace2d(std::int64_t n) {
  Reference a(n * n, n * n);
  for (std::int64_t c = 0; c < n * n; ++c) {
    a.at(c, c) = 4;
    if (c % n > 0) a.at(c, c - 1) = a.at(c - 1, c) = -1;
    if (c >= n) a.at(c, c - n) = a.at(c - n, c) = -1;
  }
  return a;
}

}  // namespace strake::test
