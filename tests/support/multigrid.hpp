#pragma once

#include "dist/solve/dist_solver.hpp"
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
  for (const auto& level : report.multigrid.levels) rows.push_back(level.rows);
  return rows;
}

/// One solver, whose matrix gets new values.
class Refreshed {
 public:
  Refreshed(const Reference& a, const Options& options)
      : matrix_(distribute<double>(a)), solver_(Access::state(matrix_).matrix, options) {}

  /// `other` has the same pattern.
  Solved solve_with(const Matrix<double>& other, const Column& b) {
    SplitRows<double>& own = Access::state(matrix_).matrix.split;
    const SplitRows<double>& given = Access::state(other).matrix.split;
    for (const auto block : {&SplitRows<double>::local, &SplitRows<double>::halo}) {
      device().copy((own.*block).values.data(), (given.*block).values.data(),
                    (given.*block).values.bytes(), Stream::main);
    }
    solver_.refresh();
    const auto rhs = distribute(matrix_, {b});
    auto x = Vectors<double>::zeros(matrix_);
    const Report report = solver_.solve(Access::state(rhs).vectors, Access::state(x).vectors, {});
    return {report, gather(x)};
  }

 private:
  Matrix<double> matrix_;
  DistSolver<double> solver_;
};

}  // namespace strake::test
