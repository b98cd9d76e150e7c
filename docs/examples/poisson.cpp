// Solves -u'' = 1 on 100 points, each rank giving its own rows.
#include <strake/strake.hpp>

#include <cstdint>
#include <iostream>
#include <vector>

namespace {

bool solve() {
  const strake::Context context(MPI_COMM_WORLD);
  const std::int64_t n = 100;
  const std::int64_t first = n * context.rank() / context.ranks();
  const std::int64_t end = n * (context.rank() + 1) / context.ranks();

  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> columns;
  std::vector<double> values;
  for (std::int64_t row = first; row < end; ++row) {
    for (const std::int64_t column : {row - 1, row, row + 1}) {
      if (column < 0 || column == n) continue;
      columns.push_back(column);
      values.push_back(column == row ? 2 : -1);
    }
    offsets.push_back(std::ssize(columns));
  }

  const strake::Matrix<double> a(context, n, offsets, columns, values);
  const auto b = strake::Vectors<double>::ones(a);
  auto x = strake::Vectors<double>::zeros(a);
  strake::Solver<double> solver(a, strake::Options().set("rtol", 1e-10));
  const strake::Report report = solver.solve(b, x);

  if (first == 0 && end > 0) {
    std::cout << to_string(report.status) << ", x[0] = " << x.to_host()[0] << '\n';
  }
  return report.status == strake::Status::converged;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  bool solved = false;
  try {
    solved = solve();
  } catch (const strake::Error& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return solved ? 0 : 1;
}
