#pragma once

#include "dist/toolbox/operations.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {

inline Options amg() { return Options().set("precond", "amg"); }

/// Solves for b = A·1, checks the result, and returns the report.
template <class T = double>
Report converged_report(const Reference& a, const Options& options = amg()) {
  const Solved solved = solve(distribute<T>(a), a.row_sums(), options);
  expect_converged(a, a.row_sums(), solved);
  return solved.report;
}

inline std::vector<Count> level_rows(const Report& report) {
  std::vector<Count> rows;
  rows.reserve(report.multigrid.levels.size());
  for (const auto& level : report.multigrid.levels) rows.push_back(level.rows);
  return rows;
}

/// Keeps one solver while its matrix gets new values.
class Refreshed {
 public:
  Refreshed(const Reference& a, const Options& options)
      : matrix_(distribute<double>(a)), solver_(matrix_, options) {}

  /// `other` must have the same pattern.
  Solved solve_with(const Matrix<double>& other, const Column& b) {
    matrix_.set_values(rows_of(Access::state(other).matrix).values.to_host());
    auto x = Vectors<double>::zeros(matrix_);
    const Report report = solver_.solve(distribute(matrix_, {b}), x);
    return {report, gather(x)};
  }

 private:
  Matrix<double> matrix_;
  Solver<double> solver_;
};

}  // namespace strake::test
