#include "dist/api/callers_arrays.hpp"
#include "dist/matrix/value_range.hpp"
#include "dist/runtime/long_call.hpp"
#include "dist/solve/dist_solver.hpp"

namespace strake {

using namespace detail;

namespace detail {

template <class T>
CallersFunction<Native<T>> native_function(const Callback<T>& callback) {
  using N = Native<T>;
  const auto native = [](const auto& apply) -> std::function<void(const N*, N*)> {
    if (!apply) return {};
    return [apply](const N* x, N* y) {
      apply(reinterpret_cast<const T*>(x), reinterpret_cast<T*>(y));
    };
  };
  return {native(callback.apply), callback.memory == Memory::host, native(callback.apply_adjoint)};
}

template <class T>
Matrix<T> without_entries(const Context& context, std::int64_t local_rows) {
  Runtime& runtime = Access::state(context);
  return runtime.enter("making a solver", [&] {
    const Count rows = runtime.comm().sum(size_of(local_rows, "rows"));
    return Matrix<T>(context, Coordinates<T>{.local_rows = local_rows, .cols = rows});
  });
}

/// The system's matrix or, for a matrix-free one, a matrix with its rows and no entries.
template <class T>
Matrix<T> matrix_of(const LinearSystem<T>& system) {
  if (system.matrix != nullptr) return *system.matrix;
  if (system.precond_matrix != nullptr) {
    const auto& like = Access::state(*system.precond_matrix).matrix;
    return like.runtime.enter("making a solver", [&] {
      GlobalRows<Native<T>> none{{like.runtime.device(), like.local_rows() + 1}, {}, {}, {}};
      none.offsets.zero();
      return Access::made_from(
          *system.precond_matrix,
          DistMatrix<Native<T>>(like.runtime, like.rows, like.rows.total(), std::move(none)));
    });
  }
  if (system.context == nullptr)
    fail(ErrorCode::invalid_argument, "a linear system needs a matrix, or a product and a context");
  return without_entries<T>(*system.context, system.local_rows);
}

template <class T>
std::optional<DistVectors<Native<T>>> copied(const DistMatrix<Native<T>>& matrix,
                                             const std::optional<ReadView<T>>& view,
                                             std::string_view name) {
  if (!view) return {};
  DistVectors<Native<T>> vectors(matrix.runtime, matrix.rows, view->columns);
  copy_in<T>(*view, name, vectors);
  return vectors;
}

inline std::optional<DistVectors<double>> copied_coordinates(
    Runtime& runtime, const std::optional<ReadView<double>>& view) {
  runtime.comm().require_same(view ? "given" : "none", "the coordinates");
  if (!view) return {};
  const Count rows = size_of(view->rows, "rows of coordinates");
  DistVectors<double> coordinates(runtime, Partition::from_sizes(runtime.comm().gather_all(rows)),
                                  view->columns);
  copy_in<double>(*view, "coordinates", coordinates);
  return coordinates;
}

template <class T>
const DistMatrix<Native<T>>* inside_of(const Matrix<T>* matrix) {
  return matrix != nullptr ? &Access::state(*matrix).matrix : nullptr;
}

/// A call's name for the ranks to compare, which has the overrides in it.
inline std::string solve_call(const Options& overrides) {
  std::string call = "a solve";
  for (const std::string& name : overrides.names())
    call += fmt::format(", {} {}", name, overrides.get(name));
  return call;
}

constexpr const char* kRightHandSide = "the right-hand side";
constexpr const char* kInitialGuess = "the initial guess";

/// Keeps callbacks from changing the matrices' values while it lives.
class Running {
 public:
  template <class T>
  explicit Running(const std::vector<Matrix<T>>& matrices) {
    for (const Matrix<T>& matrix : matrices)
      counters_.push_back(&Access::state(matrix).running_solvers);
    for (int* counter : counters_) ++*counter;
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() {
    for (int* counter : counters_) --*counter;
  }

 private:
  std::vector<int*> counters_;
};

template <class T>
struct SolverState {
  using N = Native<T>;

  SolverState(std::vector<Matrix<T>> shared, const Options& options, const SideData<N>& side,
              bool defers)
      : matrices(std::move(shared)),
        inside(Access::state(matrices.front()).matrix),
        check(inside.runtime.device()),
        solver(inside, options, side, defers) {}

  /// What set-ups ask. A callback may replace the functions while they are in use.
  std::function<bool()> latest_stop_check() {
    progress = {.residual = 1};
    // Ranks ask at different times, which would hang a monitor that communicates.
    const bool is_alone = inside.runtime.comm().size() == 1;
    if (!stop_check && !(monitor && is_alone)) return {};
    return [this, is_alone] {
      const std::shared_ptr<std::function<bool()>> own = stop_check;
      const std::shared_ptr<Monitor> running = monitor;
      bool stops = false;
      run_callback(own ? "stop check" : "monitor", inside.runtime.device(),
                   [&] { stops = own ? (*own)() : is_alone && running && (*running)(progress); });
      return stops;
    };
  }

  Report solve(const DistVectors<N>& b, DistVectors<N>& x, const Options& overrides,
               const ColumnsViewer<N>& viewer = {}) {
    const auto& loaded = Access::state(matrices.front());
    // A callback may replace the monitor or the path while they are in use.
    const Monitor latest_monitor = [this](const Progress& now) {
      const std::shared_ptr<Monitor> running = monitor;
      progress = now;
      return running && (*running)(now);
    };
    Report report =
        solver.solve(b, x, monitor ? latest_monitor : Monitor(), std::string(checkpoint), overrides,
                     latest_stop_check(), shows_iterates ? viewer : nullptr);
    if (report.options.get("partition") != "graph")
      report.options.set("partition", loaded.partition);
    report.seconds.read = report.reused_setup ? 0 : loaded.read_seconds;
    return report;
  }

  /// Makes copy_of_b and copy_of_x fit a call. Their storage is kept for the next one.
  void fit_copies(Count b_columns, Count x_columns, bool is_transposed) {
    const auto fit = [&](std::optional<DistVectors<N>>& kept, const Partition& rows,
                         Count columns) {
      if (!kept || kept->columns != columns || kept->rows != rows)
        kept.emplace(inside.runtime, rows, columns);
    };
    fit(copy_of_b, is_transposed ? inside.columns : inside.rows, b_columns);
    fit(copy_of_x, is_transposed ? inside.rows : inside.columns, x_columns);
  }

  std::vector<Matrix<T>> matrices;  ///< The system's, and those whose values it follows.
  const DistMatrix<N>& inside;
  VectorCheck check;
  DistSolver<N> solver;
  std::shared_ptr<Monitor> monitor;
  std::shared_ptr<std::function<bool()>> stop_check;
  Progress progress;  ///< The latest of the running solve.
  std::string checkpoint;
  std::optional<DistVectors<N>> copy_of_b;
  std::optional<DistVectors<N>> copy_of_x;
  bool keeps_preconditioner = false;
  bool shows_iterates = false;
  bool is_busy = false;
  bool is_orphaned = false;  ///< A callback has destroyed its Solver.
};

/// Calls body() while callbacks are kept from using the solver or changing its matrices.
template <class State, class Body>
auto while_busy(State& state, Body body) {
  // This is local, since a callback may run on one rank alone.
  if (state.is_busy) fail(ErrorCode::invalid_argument, "a solver was called from its own callback");
  const auto finish = [](State* used) {
    used->is_busy = false;
    if (used->is_orphaned) delete used;
  };
  const std::unique_ptr<State, decltype(finish)> busy(&state, finish);
  state.is_busy = true;
  const Running running(state.matrices);
  return body();
}

/// A collective call, which runs body() with the matrices' latest values.
template <class State, class Body>
auto use(State& state, std::string call, Body body) {
  if (state.keeps_preconditioner) call += " with a kept preconditioner";
  if (state.shows_iterates) call += " that shows its iterates";
  return while_busy(state, [&] {
    return state.inside.runtime.enter(call, [&] {
      state.solver.catch_up(state.keeps_preconditioner);
      return body();
    });
  });
}

/// Enqueues y = M⁻¹x on a caller's arrays, after the work on its stream and before later work
/// there.
template <class T>
void precondition_in_order(Runtime& runtime, PreconditionerCall<Native<T>>& call, Count rows,
                           ReadView<T> x, DenseView<T> y) {
  const auto array = [&](const auto& view, std::string_view name) {
    if (view.rows != rows || view.columns != x.columns || view.stride != 1) {
      fail(ErrorCode::invalid_argument,
           "{} must have this rank's {} rows, {} column(s) and the stride 1", name, rows,
           x.columns);
    }
    if (view.memory != Memory::device && runtime.device().backend() != Backend::cpu)
      fail(ErrorCode::invalid_argument, "{} must be in device memory to be used in stream order",
           name);
    return strided(runtime, view, name);
  };
  const auto from = array(x, "x");
  const auto to = array(y, "y");
  for (Count j = 0; j < x.columns; ++j)
    call(from.data + j * from.leading, to.data + j * to.leading);
  runtime.device().lead(runtime.callers_stream);
}

/// Leaves a state that is in use to the running call, which then deletes it.
template <class State>
void orphan_if_busy(std::unique_ptr<State>& state) {
  if (state && state->is_busy) state.release()->is_orphaned = true;
}

/// The matrices are copies of the handles, since a callback may destroy the caller's. body(make)
/// calls make(side data).
template <class State, class T, class Body>
std::unique_ptr<State> make_state(const std::vector<Matrix<T>>& matrices, const Options& options,
                                  bool defers, Body body) {
  const Running running(matrices);
  return Access::state(matrices.front()).runtime->enter("making a solver", [&] {
    return body([&](const SideData<Native<T>>& side) {
      return std::make_unique<State>(matrices, options, side, defers);
    });
  });
}

template <class State, class T>
std::unique_ptr<State> make_state(const LinearSystem<T>& system, const Options& options,
                                  bool defers) {
  std::vector<Matrix<T>> matrices{matrix_of(system)};
  for (const Matrix<T>* followed : {system.precond_matrix, system.schur_matrix}) {
    if (followed != nullptr) matrices.push_back(*followed);
  }
  return make_state<State>(matrices, options, defers, [&](auto make) {
    if (system.matrix == nullptr && !system.product.apply)
      fail(ErrorCode::invalid_argument, "the operator is null");
    if (system.matrix != nullptr && system.product.apply)
      fail(ErrorCode::invalid_argument, "a linear system has a matrix or a product, not both");
    const auto& matrix = Access::state(matrices.front()).matrix;
    const auto near = copied<T>(matrix, system.near_nullspace, "near_nullspace");
    const auto null = copied<T>(matrix, system.nullspace, "nullspace");
    const auto coordinates = copied_coordinates(matrix.runtime, system.coordinates);
    return make({.near_nullspace = near ? &*near : nullptr,
                 .nullspace = null ? &*null : nullptr,
                 .precond_matrix = inside_of(system.precond_matrix),
                 .product = native_function(system.product),
                 .preconditioner = native_function(system.preconditioner),
                 .discretisation = {.fields = system.fields,
                                    .schur_matrix = inside_of(system.schur_matrix),
                                    .gradient = inside_of(system.gradient),
                                    .coordinates = coordinates ? &*coordinates : nullptr}});
  });
}

template <class State, class T>
std::unique_ptr<State> make_state(const Matrix<T>& matrix, const Options& options,
                                  const Vectors<T>& near_nullspace, bool defers) {
  return make_state<State>(std::vector{matrix}, options, defers, [&](auto make) {
    return make({.near_nullspace = &Access::state(near_nullspace).vectors});
  });
}

}  // namespace detail

bool has_abandoned_call() { return is_abandoned_call_running(); }

/// Members of its own would be exported with Solver's.
template <class T>
struct Solver<T>::State : SolverState<T> {
  using SolverState<T>::SolverState;
};

template <class T>
Solver<T>::Solver(const LinearSystem<T>& system, const Options& options)
    : state_(make_state<State>(system, options, false)) {}

template <class T>
Solver<T>::Solver(const LinearSystem<T>& system, const Options& options, DeferSetUp /*tag*/)
    : state_(make_state<State>(system, options, true)) {}

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options)
    : Solver(LinearSystem<T>{.matrix = &matrix}, options) {}

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options, const Vectors<T>& near_nullspace)
    : state_(make_state<State>(matrix, options, near_nullspace, false)) {}

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options, const Vectors<T>& near_nullspace,
                  DeferSetUp /*tag*/)
    : state_(make_state<State>(matrix, options, near_nullspace, true)) {}

template <class T>
Solver<T>::Solver(const Matrix<T>& matrix, const Options& options, Callback<T> preconditioner)
    : state_(make_state<State>(std::vector{matrix}, options, false, [&](auto make) {
        if (!preconditioner.apply) fail(ErrorCode::invalid_argument, "the preconditioner is null");
        return make({.preconditioner = native_function(preconditioner)});
      })) {}

template <class T>
Solver<T>::Solver(const Context& context, std::int64_t local_rows, Callback<T> product,
                  const Options& options, Callback<T> preconditioner)
    : Solver(LinearSystem<T>{.product = std::move(product),
                             .context = &context,
                             .local_rows = local_rows,
                             .preconditioner = std::move(preconditioner)},
             options) {}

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
std::optional<Status> Solver<T>::set_up() {
  State& state = Access::state(*this);
  return use(state, "a set-up", [&]() -> std::optional<Status> {
    const std::optional<Stop> stop = state.solver.set_up(state.latest_stop_check());
    return stop ? std::optional(stop->status) : std::nullopt;
  });
}

template <class T>
Report Solver<T>::solve(const Vectors<T>& b, Vectors<T>& x, const Options& overrides) {
  State& state = Access::state(*this);
  return use(state, solve_call(overrides), [&] {
    return state.solve(Access::state(b).vectors, Access::state(x).vectors, overrides);
  });
}

template <class T>
Report Solver<T>::solve(ReadView<T> b, DenseView<T> x, const Options& overrides) {
  State& state = Access::state(*this);
  return use(state, solve_call(overrides), [&] {
    state.fit_copies(b.columns, x.columns, state.solver.is_transposed(overrides));
    auto& rhs = *state.copy_of_b;
    auto& iterate = *state.copy_of_x;
    copy_in<T>(b, "b", rhs);
    copy_in<T>(x, "x", iterate);
    state.check.require_finite(rhs, kRightHandSide);
    state.check.require_finite(iterate, kInitialGuess);
    Report report =
        state.solve(rhs, iterate, overrides, [&](auto& latest) { copy_out(latest, x, "x"); });
    copy_out(iterate, x, "x");
    return report;
  });
}

template <class T>
Report Solver<T>::solve_from_double(ReadView<DoubleOf<T>> b, DenseView<DoubleOf<T>> x,
                                    const Options& overrides) {
  if constexpr (kIsSingle<Native<T>>) {
    State& state = Access::state(*this);
    return use(state, solve_call(overrides), [&] {
      state.fit_copies(b.columns, x.columns, state.solver.is_transposed(overrides));
      auto& rhs = *state.copy_of_b;
      auto& iterate = *state.copy_of_x;
      copy_in_from_double<T>(b, "b", kRightHandSide, rhs);
      copy_in_from_double<T>(x, "x", kInitialGuess, iterate);
      iterate.unrounded = {};
      Report report = state.solve(rhs, iterate, overrides,
                                  [&](auto& latest) { copy_out_to_double<T>(latest, x, "x"); });
      copy_out_to_double<T>(iterate, x, "x");
      return report;
    });
  } else {
    return solve(b, x, overrides);
  }
}

template <class T>
void Solver<T>::precondition(ReadView<T> x, DenseView<T> y) {
  State& state = Access::state(*this);
  use(state, "preconditioning", [&] {
    state.fit_copies(x.columns, y.columns, false);
    auto& given = *state.copy_of_b;
    auto& result = *state.copy_of_x;
    copy_in<T>(x, "x", given);
    require_alike(state.inside.runtime, state.inside.rows, state.inside.columns, given, result,
                  "y");
    auto& call = state.solver.preconditioner();
    for (Count j = 0; j < x.columns; ++j) call(given.view()[j], result.view()[j]);
    copy_out(result, y, "y");
  });
}

template <class T>
void Solver<T>::precondition_async(ReadView<T> x, DenseView<T> y) {
  State& state = Access::state(*this);
  const auto enqueue = [&](auto& call) {
    precondition_in_order<T>(state.inside.runtime, call, state.inside.local_rows(), x, y);
  };
  if (auto* call = state.solver.ready_preconditioner(state.keeps_preconditioner)) {
    state.inside.runtime.device().make_current();
    return while_busy(state, [&] { enqueue(*call); });
  }
  use(state, "preconditioning", [&] { enqueue(state.solver.preconditioner()); });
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
void Solver<T>::show_iterates(bool show) {
  Access::state(*this).shows_iterates = show;
}

template <class T>
void Solver<T>::set_stop_check(std::function<bool()> stops) {
  Access::state(*this).stop_check =
      stops ? std::make_shared<std::function<bool()>>(std::move(stops)) : nullptr;
}

template <class T>
void Solver<T>::set_checkpoint(std::string path) {
  Access::state(*this).checkpoint = std::move(path);
}

STRAKE_INSTANTIATE_PUBLIC(Solver)

}  // namespace strake
