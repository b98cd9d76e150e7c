// Times a set-up with new values on the same pattern against the first set-up.
#include "dist/options/table.hpp"
#include "dist/solve/dist_solver.hpp"
#include "tests/bench/matrices.hpp"
#include "tests/bench/timing.hpp"

namespace strake::bench {
namespace {

/// Changes the values as a shorter time step would.
template <class T>
void raise_diagonal(Device& device, Csr<T>& local) {
  const std::vector<Index> offsets = local.offsets.to_host();
  const std::vector<Index> columns = local.columns.to_host();
  std::vector<T> values = local.values.to_host();
  for (Index row = 0; row < local.rows(); ++row) {
    for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      if (columns[entry] == row) values[entry] = static_cast<Real<T>>(1 + 0x1p-12) * values[entry];
    }
  }
  device.transfer(local.values.data(), values.data(), local.values.bytes());
}

template <class T>
Row time_refresh(const Session& session, const Matrix<T>& loaded) {
  using N = Native<T>;
  DistMatrix<N>& matrix = Access::state(loaded).matrix;
  const auto time = [&](const std::function<void()>& work) {
    return session.runtime().comm().max(time_on_host(session.device(), work));
  };
  std::unique_ptr<DistSolver<N>> solver;
  const double first = median_of_runs(session.repeats(3), [&] {
    solver.reset();
    return time(
        [&] { solver = std::make_unique<DistSolver<N>>(matrix, session.settings.options); });
  });
  raise_diagonal(session.device(), matrix.split.local);
  Row row;
  row.seconds = median_of_runs(session.repeats(3), [&] {
    return time([&] {
      ++matrix.revision;
      solver->catch_up(false);
      solver->set_up();
    });
  });

  const auto b = Vectors<T>::ones(loaded);
  auto x = Vectors<T>::zeros(loaded);
  const Report report = solver->solve(Access::state(b).vectors, Access::state(x).vectors, {});
  const std::vector<N> solution = Access::state(x).vectors.values.to_host();
  row.variant = report.method + "+" + report.precond;
  row.error =
      HostMatrix<N>(matrix).distance_from_product(solution, std::vector<N>(solution.size(), N(1))) /
      std::sqrt(static_cast<double>(report.rows));
  row.ok = row.error <= number_option(report.options, "rtol").value_or(0);
  row.notes = {{"first_ms", 1e3 * first},
               {"share_of_first", row.seconds / first},
               {"iterations", report.iterations}};
  return row;
}

}  // namespace

Row bench_refresh(const Session& session, char type, const std::string& input) {
  return with_matrix(session, type, input,
                     [&](const auto& matrix) { return time_refresh(session, matrix); });
}

}  // namespace strake::bench
