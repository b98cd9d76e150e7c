// Measures what the busiest rank stores and sends, in a set-up and in one iteration.
#include "dist/options/table.hpp"
#include "tests/bench/matrices.hpp"
#include "tests/bench/side_data.hpp"
#include "tests/bench/traffic.hpp"

namespace strake::bench {
namespace {

template <class Work>
Traffic traffic_of(Work work) {
  Traffic traffic;
  count_traffic(&traffic);
  const std::unique_ptr<Traffic, void (*)(Traffic*)> stop(&traffic,
                                                          [](Traffic*) { count_traffic(nullptr); });
  work();
  return traffic;
}

template <class T>
Row count_all(const Session& session, const std::string& input, const Matrix<T>& matrix) {
  const SideData<T> side(session, input);
  const std::vector<T> rhs = usual_rhs(session, input, matrix);
  const auto b = Vectors<T>::from_host(matrix, rhs);
  auto x = Vectors<T>::zeros(matrix);
  std::unique_ptr<Solver<T>> solver;
  const Traffic set_up = traffic_of(
      [&] { solver = std::make_unique<Solver<T>>(side.system(matrix), session.settings.options); });
  const Report report = solver->solve(b, x);
  const std::vector<Native<T>> solution = Access::state(x).vectors.values.to_host();

  // The cost of one iteration is the difference between two solves whose limits differ by one.
  const auto limited_to = [&](int iterations) {
    solver.reset();
    solver = std::make_unique<Solver<T>>(
        side.system(matrix),
        Options(session.settings.options).set("max_iterations", iterations).set("batch", 1));
    x = Vectors<T>::zeros(matrix);
    return traffic_of([&] { static_cast<void>(solver->solve(b, x)); });
  };
  const Traffic before = limited_to(1);
  const Traffic after = limited_to(2);

  Row row;
  row.variant = report.method + "+" + report.precond;
  row.seconds = report.seconds.setup + report.seconds.solve;
  const HostMatrix<Native<T>> host(Access::state(matrix).matrix);
  const std::vector<Native<T>> given = Access::state(b).vectors.values.to_host();
  row.error = host.distance_from_product(solution, given) /
              host.distance_from_product(std::vector<Native<T>>(solution.size()), given);
  row.ok = row.error <= number_option(report.options, "rtol").value_or(0);
  const auto most = [&](Count own) {
    return static_cast<double>(session.runtime().comm().max(own));
  };
  row.notes = {{"ranks", report.ranks},
               {"rows", report.rows},
               {"iterations", report.iterations},
               {"levels", report.multigrid.levels.size()},
               {"halo", report.halo},
               {"peak_bytes", report.peak_device_bytes},
               {"setup_messages", most(set_up.messages)},
               {"setup_bytes", most(set_up.bytes)},
               {"setup_collectives", most(set_up.collectives)},
               {"step_messages", most(after.messages - before.messages)},
               {"step_bytes", most(after.bytes - before.bytes)},
               {"step_collectives", most(after.collectives - before.collectives)},
               {"peers", most(std::ssize(after.peers))}};
  return row;
}

}  // namespace

Row bench_scale(const Session& session, char type, const std::string& input) {
  if (session.context.transport() == "nccl" && session.context.ranks() > 1)
    fail(ErrorCode::invalid_argument, "scale counts MPI's messages; give it the transport mpi");
  return with_matrix(session, type, input,
                     [&](const auto& matrix) { return count_all(session, input, matrix); });
}

}  // namespace strake::bench
