// Solves -u'' = 1 on 100 points, each rank giving its own rows.
#include <strake/strake.hpp>

#include <iostream>
#include <vector>

int main() try {
  const strake::Context context(MPI_COMM_WORLD);  // It starts MPI, unless you have.
  const std::int64_t n = 100;
  const std::int64_t first = n * context.rank() / context.ranks();
  const std::int64_t rows = n * (context.rank() + 1) / context.ranks() - first;

  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> columns;
  std::vector<double> values;
  for (std::int64_t row = first; row < first + rows; ++row) {
    for (const std::int64_t column : {row - 1, row, row + 1}) {
      if (column < 0 || column == n) continue;
      columns.push_back(column);
      values.push_back(column == row ? 2 : -1);
    }
    offsets.push_back(std::ssize(columns));
  }
  const std::vector<double> b(rows, 1);
  std::vector<double> x(rows, 0);

  const strake::Matrix<double> a(context, n, offsets, columns, values);
  strake::Solver<double> solver(a, strake::Options().set("rtol", 1e-10));
  const strake::Report report =
      solver.solve({.data = b.data(), .rows = rows}, {.data = x.data(), .rows = rows});

  if (first == 0 && rows > 0) std::cout << to_string(report.status) << ", x[0] = " << x[0] << '\n';
  return report.status == strake::Status::converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
