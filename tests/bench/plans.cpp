// A solve for b = A·1 with no options, against its winning plan run directly.
#include <filesystem>

#include "core/options/table.hpp"

#include "tests/bench/matrices.hpp"
#include "tests/bench/timing.hpp"

namespace strake::bench {
namespace {

template <class T>
Row time_plans(const Session& session, const Matrix<T>& matrix) {
  const auto b = Vectors<T>::row_sums(matrix);
  std::vector<Native<T>> solution;
  const auto time = [&](const Options& options, Report& report) {
    return median_of_runs(session.repeats(3), [&] {
      auto x = Vectors<T>::zeros(matrix, 1, Along::columns);
      report = Solver<T>(matrix, options).solve(b, x);
      solution = Access::state(x).vectors.values.to_host();
      return report.seconds.setup + report.seconds.solve;
    });
  };
  Report report;
  Row row;
  row.seconds = time(session.settings.options, report);
  const HostMatrix<Native<T>> host(Access::state(matrix).matrix);
  const std::vector<Native<T>> rhs = Access::state(b).vectors.values.to_host();
  const double size = host.distance_from_product(std::vector<Native<T>>(solution.size()), rhs);
  row.error = size > 0 ? host.distance_from_product(solution, rhs) / size : 0;
  row.ok = report.status == Status::converged &&
           row.error <= number_option(report.options, "rtol").value_or(0);
  row.variant = report.method + "+" + report.precond;

  Report direct;
  const double plan_seconds = time(report.options, direct);
  row.ok = row.ok && direct.status == Status::converged;
  row.notes = {{"attempts", report.attempts.size()},
               {"iterations", report.attempts.back().iterations},
               {"plan_ms", 1e3 * plan_seconds},
               {"over_plan", row.seconds / plan_seconds}};
  return row;
}

}  // namespace

Row bench_auto(const Session& session, char type, const std::string& input) {
  const bool is_file = std::filesystem::is_regular_file(input);
  if (is_file && Input(session.context, input).is_complex())
    type = type == 's' || type == 'c' ? 'c' : 'z';
  Row row = with_matrix(session, type, input,
                        [&](const auto& matrix) { return time_plans(session, matrix); });
  if (is_file) row.input = std::filesystem::path(input).filename();
  return row;
}

}  // namespace strake::bench
