#include "dist/solve/profile.hpp"

#include "core/krylov/methods.hpp"
#include "dist/amg/multigrid.hpp"
#include "kernels/stopwatch.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

using Phases = std::vector<Report::Phase>;

/// The slowest rank's mean, recorded where a solve would be.
double seconds_of(Runtime& runtime, bool is_recordable, const std::function<void()>& enqueue) {
  constexpr int kRepeats = 8;
  const auto repeat = [&] {
    for (int time = 0; time < kRepeats; ++time) enqueue();
  };
  Device& device = runtime.device();
  const Recording work =
      is_recordable && runtime.communicator().is_recordable() ? device.record(repeat) : repeat;
  double seconds = 0;
  for (int round = 0; round < 2; ++round) {  // The first uploads the graph.
    runtime.comm().check_errors();
    const Stopwatch clock;
    work();
    device.wait();
    seconds = clock.seconds();
  }
  return runtime.comm().max(seconds / kRepeats);
}

void add_set_up(Phases& phases, const Report& report, const SetUpTimes& times, double entries,
                double value_bytes) {
  const Report::Multigrid& multigrid = report.multigrid;
  const Report::Multigrid::Seconds& spent = multigrid.seconds;
  const double all = multigrid.operator_complexity * entries;
  const double whole_entry = value_bytes + sizeof(Index);
  double rest = report.attempts.back().seconds.setup;
  if (!multigrid.levels.empty() && !report.reused_setup) {
    phases = {{"set-up: scaling", 1, spent.scaling, all * value_bytes},
              {"set-up: aggregation", 1, spent.aggregation, all * whole_entry},
              {"set-up: patterns", 1, spent.patterns, all * sizeof(Index)},
              {"set-up: interpolation", 1, spent.interpolation, all * whole_entry},
              {"set-up: products", 1, spent.products, all * whole_entry},
              {"set-up: storage", 1, spent.storage, all * whole_entry},
              {"set-up: coarsest level", 1, spent.coarsest, 0}};
  } else if (times.has_symbolic_phase && !report.reused_setup) {
    if (times.symbolic)
      phases.push_back({"set-up: ordering and symbolic analysis", 1, *times.symbolic, 0});
    phases.push_back({"set-up: numeric factorisation", 1, times.numeric, 0});
  }
  for (const Report::Phase& part : phases) rest -= part.seconds;
  phases.push_back({phases.empty() ? "set-up" : "set-up: the rest", 1, std::max(rest, 0.0),
                    report.reused_setup ? 0 : entries * whole_entry});
}

template <class T>
void add_levels(Phases& phases, Runtime& runtime, Multigrid<T>& multigrid, Count calls,
                double whole_seconds) {
  const std::size_t levels = multigrid.description().levels.size();
  for (std::size_t depth = 0; depth < levels; ++depth) {
    const double below = depth + 1 < levels ? seconds_of(runtime, multigrid.is_recordable(),
                                                         [&] { multigrid.cycle_from(depth + 1); })
                                            : 0;
    const auto times = static_cast<double>(calls);
    phases.push_back({fmt::format("cycle: level {}", depth + 1), calls,
                      times * std::max(std::exchange(whole_seconds, below) - below, 0.0),
                      times * multigrid.level_bytes(depth)});
  }
}

}  // namespace

template <class T>
Phases profile_of(System<T>& system, Preconditioner<T>* preconditioner, Multigrid<T>* multigrid,
                  const SetUpTimes& own_times, const Report& report) {
  Runtime& runtime = system.matrix.runtime;
  Phases phases;
  const auto entries = static_cast<double>(system.matrix.entries);
  add_set_up(phases, report, runtime.comm().broadcast(own_times), entries, sizeof(T));
  const std::size_t first_of_solve = phases.size();

  Buffer<T> x(runtime.device(),
              std::max(system.matrix.local_rows(), system.matrix.local_columns()));
  Buffer<T> y = system.space.template vector<T>();
  for_each(runtime.device(), x.size(), FillRandom<T>{1, system.matrix.first_row(), x.data()});
  const auto time = [&](Operator<T>& map) {
    return seconds_of(runtime, map.is_recordable(), [&] { map.apply({x.data()}, {y.data()}); });
  };
  const Count calls = report.attempts.back().iterations * method_named<T>(report.method).products;
  const auto times = static_cast<double>(calls);
  const double vector = sizeof(T) * static_cast<double>(system.matrix.rows.total());
  const double values = sizeof(T) * entries;
  phases.push_back(
      {"product", calls, times * time(system.solved()), times * (values + 2 * vector)});
  // A method may fuse a diagonal into its own kernels.
  if (preconditioner != nullptr && !preconditioner->is_diagonal()) {
    const double seconds = time(*preconditioner);
    if (multigrid != nullptr) {
      add_levels(phases, runtime, *multigrid, calls, seconds);
    } else {
      const double bytes = report.fill > 0 ? report.fill * values + 2 * vector : 0;
      phases.push_back({"preconditioner", calls, times * seconds, times * bytes});
    }
  }
  double rest = report.seconds.solve;
  for (std::size_t p = first_of_solve; p < phases.size(); ++p) rest -= phases[p].seconds;
  phases.push_back({"vectors, sums and checks", 1, std::max(rest, 0.0), 0});
  return phases;
}

#define STRAKE_INSTANTIATE(T)                                                                  \
  template Phases profile_of(System<T>&, Preconditioner<T>*, Multigrid<T>*, const SetUpTimes&, \
                             const Report&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
