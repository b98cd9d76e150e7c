#include "dist/api/states.hpp"
#include "dist/solve/dist_solver.hpp"

namespace strake {

using namespace detail;

template <class T>
struct Solver<T>::State {
  State(const Matrix<T>& shared_matrix, const Options& options, const Vectors<T>* near_nullspace)
      : matrix(shared_matrix),
        solver(Access::state(matrix).matrix, options,
               near_nullspace != nullptr ? &Access::state(*near_nullspace).vectors : nullptr) {}

  static std::unique_ptr<State> set_up(const Matrix<T>& shared_matrix, const Options& options,
                                       const Vectors<T>* near_nullspace) {
    Team& team = Access::state(shared_matrix).runtime->team();
    return team.collectively(
        [&] { return std::make_unique<State>(shared_matrix, options, near_nullspace); });
  }

  Matrix<T> matrix;
  DistSolver<Native<T>> solver;
  Monitor monitor;
};

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options)
    : state_(State::set_up(matrix, options, nullptr)) {}

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options, const Vectors<T>& near_nullspace)
    : state_(State::set_up(matrix, options, &near_nullspace)) {}

template <class T>
Solver<T>::Solver(Solver&& other) noexcept = default;
template <class T>
Solver<T>& Solver<T>::operator=(Solver&& other) noexcept = default;
template <class T>
Solver<T>::~Solver() = default;

template <class T>
Report Solver<T>::solve(const Vectors<T>& b, Vectors<T>& x) {
  State& state = Access::state(*this);
  const auto& loaded = Access::state(state.matrix);
  Team& team = loaded.runtime->team();
  return team.collectively([&] {
    Report report =
        state.solver.solve(Access::state(b).vectors, Access::state(x).vectors, state.monitor);
    if (report.options.get("partition") != "graph")
      report.options.set("partition", loaded.partition);
    report.seconds.read = loaded.read_seconds;
    return report;
  });
}

template <class T>
void Solver<T>::set_monitor(std::function<void(const Progress&)> monitor) {
  Access::state(*this).monitor = std::move(monitor);
}

STRAKE_INSTANTIATE_PUBLIC(Solver)

}  // namespace strake
