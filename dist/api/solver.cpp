#include "dist/api/callers_arrays.hpp"
#include "dist/matrix/value_range.hpp"
#include "dist/solve/dist_solver.hpp"

namespace strake {

using namespace detail;

namespace detail {

template <class T>
CallersFunction<Native<T>> native_function(Callback<T> callback) {
  if (!callback.apply) return {};
  return {[apply = std::move(callback.apply)](const Native<T>* x, Native<T>* y) {
            apply(reinterpret_cast<const T*>(x), reinterpret_cast<T*>(y));
          },
          callback.memory == Memory::host};
}

template <class T>
Matrix<T> without_entries(const Context& context, std::int64_t local_rows) {
  Runtime& runtime = Access::state(context);
  return runtime.enter("making a solver", [&] {
    const Count rows = runtime.comm().sum(size_of(local_rows, "rows"));
    return Matrix<T>(context, Coordinates<T>{.local_rows = local_rows, .cols = rows});
  });
}

constexpr const char* kRightHandSide = "the right-hand side";
constexpr const char* kInitialGuess = "the initial guess";

/// Keeps callbacks from changing a matrix's values while it lives.
class Running {
 public:
  template <class T>
  explicit Running(const Matrix<T>& matrix) : solvers_(Access::state(matrix).running_solvers) {
    ++solvers_;
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { --solvers_; }

 private:
  int& solvers_;
};

template <class T>
struct SolverState {
  using N = Native<T>;

  SolverState(const Matrix<T>& shared_matrix, const Options& options, const Extras<N>& extras)
      : matrix(shared_matrix),
        inside(Access::state(matrix).matrix),
        check(inside.runtime.device()),
        solver(inside, options, extras) {}

  Report solve(const DistVectors<N>& b, DistVectors<N>& x) {
    const auto& loaded = Access::state(matrix);
    // A callback may replace the monitor or the path while they are in use.
    const Monitor latest_monitor = [this](const Progress& now) {
      const std::shared_ptr<Monitor> running = monitor;
      return running && (*running)(now);
    };
    Report report =
        solver.solve(b, x, monitor ? latest_monitor : Monitor(), std::string(checkpoint));
    if (report.options.get("partition") != "graph")
      report.options.set("partition", loaded.partition);
    report.seconds.read = report.reused_setup ? 0 : loaded.read_seconds;
    return report;
  }

  /// Keeps the room for the next call.
  DistVectors<N>& room(std::optional<DistVectors<N>>& kept, const Partition& rows, Count columns) {
    if (!kept || kept->columns != columns) kept.emplace(inside.runtime, rows, columns);
    return *kept;
  }

  Matrix<T> matrix;
  const DistMatrix<N>& inside;
  VectorCheck check;
  DistSolver<N> solver;
  std::shared_ptr<Monitor> monitor;
  std::string checkpoint;
  std::optional<DistVectors<N>> copy_of_b;
  std::optional<DistVectors<N>> copy_of_x;
  bool keeps_preconditioner = false;
  bool is_busy = false;
  bool is_orphaned = false;  ///< A callback has destroyed its Solver.
};

/// Calls body() with the matrix's latest values.
template <class State, class Body>
auto use(State& state, std::string call, Body body) {
  // This is local, since a callback may run on one rank alone.
  if (state.is_busy) fail(ErrorCode::invalid_argument, "a solver was called from its own callback");
  if (state.keeps_preconditioner) call += " with a kept preconditioner";
  const auto finish = [](State* used) {
    used->is_busy = false;
    if (used->is_orphaned) delete used;
  };
  const std::unique_ptr<State, decltype(finish)> busy(&state, finish);
  state.is_busy = true;
  const Running running(state.matrix);
  return state.inside.runtime.enter(call, [&] {
    state.solver.catch_up(state.keeps_preconditioner);
    return body();
  });
}

/// Leaves a state that is in use to the running call, which then deletes it.
template <class State>
void orphan_if_busy(std::unique_ptr<State>& state) {
  if (state && state->is_busy) state.release()->is_orphaned = true;
}

template <class State, class T, class MakeExtras>
std::unique_ptr<State> set_up(const Matrix<T>& matrix, const Options& options, MakeExtras extras) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a callback may destroy `matrix`.
  const Matrix<T> shared = matrix;
  const Running running(shared);
  return Access::state(shared).runtime->enter(
      "making a solver", [&] { return std::make_unique<State>(shared, options, extras()); });
}

}  // namespace detail

/// Members of its own would be exported with Solver's.
template <class T>
struct Solver<T>::State : SolverState<T> {
  using SolverState<T>::SolverState;
};

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options)
    : state_(set_up<State>(matrix, options, [] { return Extras<Native<T>>{}; })) {}

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options, const Vectors<T>& near_nullspace)
    : state_(set_up<State>(matrix, options, [&] {
        return Extras<Native<T>>{&Access::state(near_nullspace).vectors};
      })) {}

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options, Callback<T> preconditioner)
    : state_(set_up<State>(matrix, options, [&] {
        if (!preconditioner.apply) fail(ErrorCode::invalid_argument, "the preconditioner is null");
        return Extras<Native<T>>{nullptr, {}, native_function(std::move(preconditioner))};
      })) {}

template <class T>
Solver<T>::Solver(const Context& context, std::int64_t local_rows, Callback<T> product,
                  const Options& options, Callback<T> preconditioner)
    : state_(set_up<State>(without_entries<T>(context, local_rows), options, [&] {
        if (!product.apply) fail(ErrorCode::invalid_argument, "the operator is null");
        return Extras<Native<T>>{nullptr, native_function(std::move(product)),
                                 native_function(std::move(preconditioner))};
      })) {}

template <class T>
Solver<T>::Solver(Solver&& other) noexcept = default;
template <class T>
Solver<T>& Solver<T>::operator=(Solver&& other) noexcept {
  if (this == &other) return *this;
  orphan_if_busy(state_);
  state_ = std::move(other.state_);
  return *this;
}
template <class T>
Solver<T>::~Solver() {
  orphan_if_busy(state_);
}

template <class T>
Report Solver<T>::solve(const Vectors<T>& b, Vectors<T>& x) {
  State& state = Access::state(*this);
  return use(state, "a solve",
             [&] { return state.solve(Access::state(b).vectors, Access::state(x).vectors); });
}

template <class T>
Report Solver<T>::solve(ReadView<T> b, DenseView<T> x) {
  State& state = Access::state(*this);
  return use(state, "a solve", [&] {
    auto& rhs = state.room(state.copy_of_b, state.inside.rows, b.columns);
    auto& iterate = state.room(state.copy_of_x, state.inside.columns, x.columns);
    copy_in<T>(b, "b", rhs);
    copy_in<T>(x, "x", iterate);
    state.check.require_finite(rhs, kRightHandSide);
    state.check.require_finite(iterate, kInitialGuess);
    Report report = state.solve(rhs, iterate);
    copy_out(iterate, x, "x");
    return report;
  });
}

template <class T>
Report Solver<T>::solve_from_double(ReadView<DoubleOf<T>> b, DenseView<DoubleOf<T>> x) {
  if constexpr (kIsSingle<Native<T>>) {
    State& state = Access::state(*this);
    return use(state, "a solve", [&] {
      auto& rhs = state.room(state.copy_of_b, state.inside.rows, b.columns);
      auto& iterate = state.room(state.copy_of_x, state.inside.columns, x.columns);
      copy_in_from_double<T>(b, "b", kRightHandSide, rhs);
      copy_in_from_double<T>(x, "x", kInitialGuess, iterate);
      iterate.unrounded = {};
      Report report = state.solve(rhs, iterate);
      copy_out_to_double<T>(iterate, x, "x");
      return report;
    });
  } else {
    return solve(b, x);
  }
}

template <class T>
void Solver<T>::precondition(ReadView<T> x, DenseView<T> y) {
  State& state = Access::state(*this);
  use(state, "preconditioning", [&] {
    auto& given = state.room(state.copy_of_b, state.inside.rows, x.columns);
    auto& result = state.room(state.copy_of_x, state.inside.columns, y.columns);
    copy_in<T>(x, "x", given);
    state.solver.precondition(given, result);
    copy_out(result, y, "y");
  });
}

template <class T>
void Solver<T>::keep_preconditioner(bool keep) {
  Access::state(*this).keeps_preconditioner = keep;
}

template <class T>
void Solver<T>::set_monitor(std::function<bool(const Progress&)> monitor) {
  Access::state(*this).monitor = monitor ? std::make_shared<Monitor>(std::move(monitor)) : nullptr;
}

template <class T>
void Solver<T>::set_checkpoint(std::string path) {
  Access::state(*this).checkpoint = std::move(path);
}

STRAKE_INSTANTIATE_PUBLIC(Solver)

}  // namespace strake
