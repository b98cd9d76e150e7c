#include "dist/api/verification.hpp"

#include <strake/solver.hpp>

#include <cmath>

#include "dist/api/states.hpp"

namespace strake::detail {
namespace {

using Json = nlohmann::ordered_json;

struct Solution {
  Report report;
  std::int64_t first_row;
  std::vector<double> x;
};

/// An empty `rhs` stands for ones. The report is that of the last of `runs`.
Solution solve(const Context& context, const std::string& problem, const std::string& rhs,
               int runs) {
  // The rows keep their numbers, and the work stays with the iteration and its transport.
  const Options options = Options().set("partition", "rows").set("no_direct", "true");
  const Matrix<double> a(Input(context, problem), options);
  const auto b =
      rhs.empty() ? Vectors<double>::ones(a) : Vectors<double>::read(a, Input(context, rhs));
  for (int run = 1;; ++run) {
    auto x = Vectors<double>::zeros(a);
    Report report = Solver<double>(a, options).solve(b, x);
    if (run == runs) return {std::move(report), a.first_row(), x.to_host()};
  }
}

/// ‖x − whole‖∞ / ‖whole‖∞
double difference(HostCommunicator& comm, const Solution& part, const std::vector<double>& whole) {
  double largest = 0;
  double size = 0;
  for (std::size_t i = 0; i < part.x.size(); ++i) {
    largest = std::max(largest, std::fabs(part.x[i] - whole[part.first_row + i]));
    size = std::max(size, std::fabs(whole[part.first_row + i]));
  }
  return comm.max(largest) / comm.max(size);
}

double seconds_of(const Report& report) { return report.seconds.setup + report.seconds.solve; }

}  // namespace

Json verify_transport(MPI_Comm communicator, const Options& options, std::vector<Advice>& advice) {
  const Context all(communicator, options);
  HostCommunicator& comm = Access::state(all).comm();
  const Context alone = comm.collectively(
      [&] { return Context(MPI_COMM_SELF, Options(options).set("device", all.device())); });
  const auto solve_alone = [&](const std::string& problem, const std::string& rhs, int runs) {
    return comm.collectively([&] { return solve(alone, problem, rhs, runs); });
  };

  // A scalar problem, one of blocks and a saddle point, each with its right-hand side.
  const std::array<std::array<std::string, 2>, 3> problems{
      {{"poisson7:40", ""}, {"elasticity3d:16", ""}, {"darcy3d:16", "darcy3d:16"}}};
  // Each of the two solutions is within 10⁻⁵ of the true one.
  constexpr double kMostDifference = 2e-5;
  Json solves = Json::array();
  for (const auto& [problem, rhs] : problems) {
    const Solution shared = solve(all, problem, rhs, 1);
    const Solution reference = solve_alone(problem, rhs, 1);
    const double apart = difference(comm, shared, reference.x);
    const bool has_failed = comm.any(shared.report.status != Status::converged ||
                                     reference.report.status != Status::converged);
    if (has_failed || !(apart <= kMostDifference)) {
      advice.push_back(
          {true, fmt::format("over {}, {} ends as {}, and differs from one rank's x by {:.1e}",
                             all.transport(), problem, to_string(shared.report.status), apart)});
    }
    solves.push_back({{"problem", problem},
                      {"status", to_string(shared.report.status)},
                      {"precond", shared.report.precond},
                      {"iterations", shared.report.iterations},
                      {"iterations_on_one_rank", reference.report.iterations},
                      {"difference", apart}});
  }

  // All ranks time the small problem at once, so that they share the hosts as in the large one.
  const int side = all.device() == "cuda" ? 128 : 40;
  const auto grown = std::lround(side * std::cbrt(comm.size()));
  const Report one = solve_alone(fmt::format("poisson7:{}", side), "", 2).report;
  const Report many = solve(all, fmt::format("poisson7:{}", grown), "", 2).report;
  const double one_seconds = comm.max(seconds_of(one));
  const double growth =
      static_cast<double>(many.rows) / static_cast<double>(one.rows * comm.size());
  return {{"transport", all.transport()},
          {"solves", solves},
          {"weak_scaling",
           {{"rows_on_each_rank", one.rows},
            {"seconds_on_one_rank", one_seconds},
            {"seconds", seconds_of(many)},
            {"efficiency", growth * one_seconds / seconds_of(many)}}}};
}

}  // namespace strake::detail
