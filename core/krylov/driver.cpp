#include "core/krylov/driver.hpp"

#include <algorithm>

#include "kernels/fail.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// A look from the host costs a GPU about as much as a small step, and costs the CPU nothing.
int default_batch(const VectorSpace& space, bool has_heavy_steps) {
  if (space.device().backend() == Backend::cpu || has_heavy_steps) return 1;
  return space.communicator().is_recordable() ? 16 : 4;
}

}  // namespace

template <class T>
Driver<T>::Driver(VectorSpace& space, SystemOperator<T>& matrix, Preconditioner<T>* preconditioner,
                  MakeMethod<T>* make_method, const DriverSettings& settings)
    : space_(space),
      matrix_(matrix),
      patience_(settings.patience),
      batch_(settings.batch.value_or(
          default_batch(space, preconditioner != nullptr && preconditioner->is_heavy()))),
      control_(space.device(), 1),
      host_control_(space.device(), 1, Placement::pinned),
      residual_(space.vector<Wide<T>>()),
      rhs_(space.vector<T>()),
      correction_(space.vector<T>()) {
  const auto restart =
      static_cast<int>(std::clamp<Count>(settings.global_rows, 1, settings.restart));
  method_ = make_method(
      {space, matrix, preconditioner, control_.data(), rhs_.data(), correction_.data(), restart});
  space.communicator().agree();
  if (space.communicator().is_recordable()) {
    recorded_batch_ = space.device().record([this] { enqueue_batch(); });
  }
}

template <class T>
void Driver<T>::enqueue_batch() {
  Device& device = space_.device();
  const Gated gated(device, &control_.data()->gate);
  for (int step = 0; step < batch_; ++step) method_->step();
  device.copy(host_control_.data(), control_.data(), sizeof(Control), Stream::main);
}

template <class T>
Control Driver<T>::run(const Stopping& stopping,
                       const std::function<bool(const Control&)>& observe) {
  Device& device = space_.device();
  Control& control = *host_control_.data();
  control = stopping.next_run();
  device.copy(control_.data(), &control, sizeof(Control), Stream::main);
  space_.each(
      BeginCorrection<T>{stopping.scale(), residual_.data(), rhs_.data(), correction_.data()});
  method_->start();
  do {
    recorded_batch_ ? recorded_batch_() : enqueue_batch();
    device.wait();
  } while (observe(control) && control.halt() == Halt::running);
  method_->conclude();
  return control;
}

template <class T>
double Driver<T>::residual_norm(const Wide<T>* b, const T* x) {
  matrix_.residual(b, x, residual_.data());
  return space_.norm(residual_.data());
}

template <class T>
bool Driver<T>::is_out_of_time(const Call& call) {
  const std::optional<double>& limit = call.limits.seconds;
  return call.is_watched && space_.communicator().any(limit && call.clock.seconds() >= *limit);
}

template <class T>
Outcome Driver<T>::solve_column(const Call& call, const Wide<T>* b, T* x, Count column) {
  const double rhs_norm = space_.norm(b);
  if (rhs_norm == 0) {
    space_.each(Fill<T>{T{}, x});
    return {};
  }
  const double first_residual = residual_norm(b, x);
  if (!std::isfinite(rhs_norm) || !std::isfinite(first_residual)) {
    fail(ErrorCode::invalid_input,
         "the norm of {} overflows or is NaN in column {}; scale the system",
         std::isfinite(rhs_norm) ? "the initial residual" : "the right-hand side", column + 1);
  }

  Stopping stopping(call.limits, patience_, kEpsilon<T>, rhs_norm, first_residual);
  if (is_out_of_time(call)) stopping.run_out_of_time();
  while (stopping.wants_run()) {
    const double scale = stopping.scale();
    const Control ended = run(stopping, [&](const Control& control) {
      if (call.monitor) {
        call.monitor(
            {column, stopping.iterations() + control.steps, control.estimate / scale / rhs_norm});
      }
      if (!is_out_of_time(call)) return true;
      stopping.run_out_of_time();
      return false;
    });
    T* candidate = correction_.data();
    space_.each(ApplyCorrection<T>{scale, x, candidate});
    if (stopping.end_run(ended, residual_norm(b, candidate))) space_.each(Copy<T>{candidate, x});
    if (stopping.wants_floor()) {
      matrix_.apply_magnitudes(x, residual_.data());
      stopping.note_floor(kEpsilon<T> / 2 * space_.norm(residual_.data()));
      matrix_.residual(b, x, residual_.data());
    }
  }
  return stopping.outcome();
}

template <class T>
Outcome Driver<T>::solve(Block<const Wide<T>> b, Block<T> x, const Limits& limits,
                         const Monitor& monitor) {
  const Call call{limits, monitor, space_.communicator().any(monitor || limits.seconds), {}};
  Outcome all;
  for (Count j = 0; j < b.columns; ++j) {
    const Outcome column = solve_column(call, b.column(j), x.column(j), j);
    const Count iterations = std::max(all.iterations, column.iterations);
    const double residual = std::max(all.residual, column.residual);
    if (all.status == Status::converged && column.status != Status::converged) {
      all = column;
      if (b.columns > 1) all.message = fmt::format("column {}: {}", j + 1, column.message);
    }
    all.iterations = iterations;
    all.residual = residual;
  }
  space_.device().wait();
  return all;
}

#define STRAKE_INSTANTIATE(T) template class Driver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
