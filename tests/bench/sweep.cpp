// Times whole solves over a range of sizes. The time for each row should hardly change, so a cliff,
// such as a cycle that falls back to double precision, stands out.
#include "tests/bench/sweep.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/generators/problem.hpp"
#include "tests/bench/matrices.hpp"
#include "tests/bench/side_data.hpp"

namespace strake::bench {
namespace {

/// The multiples of the rows. Neighbours differ by about √2 at most.
constexpr std::array kFactors{0.5, 0.7, 1.0, 1.4, 2.0, 2.5, 3.0};

struct Measured {
  Row row;
  Report report;
};

std::string sized(const std::string& input, Count n) {
  return fmt::format("{}:{}", input.substr(0, input.find_first_of(": ")), n);
}

/// For each factor, the N furthest from the named one whose rows stay within that factor.
std::set<Count> sizes_around(const std::string& input, const ModelProblem& named) {
  const auto factor_of = [&](Count n) {
    const Count rows = parse_problem(sized(input, n)).value_or(named).rows;
    return static_cast<double>(rows) / static_cast<double>(named.rows);
  };
  std::set<Count> sizes;
  for (const double factor : kFactors) {
    Count n = named.n;
    while (n > 1 && factor_of(n - 1) >= factor) --n;
    while (factor_of(n + 1) <= factor) ++n;
    sizes.insert(n);
  }
  return sizes;
}

double total_seconds(const Report& report) { return report.seconds.setup + report.seconds.solve; }

/// Returns the report of the median run, after a warm-up.
template <class T>
Report median_solve(const Session& session, const std::string& input) {
  const Matrix<T> matrix = load<T>(session, input);
  const SideData<T> side_data(session, input);
  const auto b = has_own_rhs(session, input)
                     ? Vectors<T>::read(matrix, Input(session.context, input))
                     : Vectors<T>::ones(matrix);
  session.device().reset_peak();
  std::vector<Report> reports;
  for (int run = 0; run <= session.repeats(3); ++run) {
    Vectors<T> x = Vectors<T>::zeros(matrix);
    Report report = Solver<T>(side_data.system(matrix), session.settings.options).solve(b, x);
    if (run > 0) reports.push_back(std::move(report));
  }
  std::ranges::sort(reports, {}, total_seconds);
  return reports[reports.size() / 2];
}

Measured measure(const Session& session, char type, const std::string& input) {
  Report report;
  Row row = with_type(type, [&]<class T>(T /*zero*/) {
    report = median_solve<T>(session, input);
    return Row{};
  });
  row.input = input;
  row.variant = report.method + "+" + report.precond;
  if (!report.multigrid.precision.empty()) row.variant += " " + report.multigrid.precision;
  row.seconds = total_seconds(report);
  row.error = report.residual;
  row.ok = report.status == Status::converged;
  return {row, report};
}

Row compared(Measured measured, const Report& named) {
  constexpr double kGibibyte = 1 << 30;
  const Report& own = measured.report;
  const double rows = static_cast<double>(own.rows) / static_cast<double>(named.rows);
  measured.row.notes = {{"rows_ratio", rows},
                        {"time_per_row", total_seconds(own) / total_seconds(named) / rows},
                        {"iterations", own.iterations},
                        {"setup_ms", 1e3 * own.seconds.setup},
                        {"solve_ms", 1e3 * own.seconds.solve},
                        {"setup_per_row", own.seconds.setup / named.seconds.setup / rows},
                        {"solve_per_row", own.seconds.solve / named.seconds.solve / rows},
                        {"peak_gib", static_cast<double>(own.peak_device_bytes) / kGibibyte}};
  return measured.row;
}

}  // namespace

void bench_sweep(const Session& session, char type, const std::string& input,
                 const std::function<void(const Row&)>& add) {
  const std::optional<ModelProblem> problem = parse_problem(input);
  if (!problem || problem->rows == 0) {
    fail(ErrorCode::invalid_argument, "sweep takes a generator such as hetero3d:200, not '{}'",
         input);
  }
  const Measured named = measure(session, type, sized(input, problem->n));
  for (const Count n : sizes_around(input, *problem))
    add(compared(n == problem->n ? named : measure(session, type, sized(input, n)), named.report));
}

}  // namespace strake::bench
