#include "core/krylov/driver.hpp"

#include <algorithm>

#include "kernels/fail.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// A look from the host costs a GPU about as much as a small step, and costs the CPU nothing.
int default_batch(const VectorSpace& space, bool has_heavy_steps) {
  if (space.device().backend() == Backend::cpu || has_heavy_steps) return 1;
  return space.communicator().is_recordable() ? 16 : 4;
}

template <class T>
bool is_recordable(const Operator<T>& matrix, const Operator<T>* preconditioner) {
  return matrix.is_recordable() && (preconditioner == nullptr || preconditioner->is_recordable());
}

/// Keeps an interruption, or the first failure that another method might mend, or else the first.
void merge(Outcome& all, Outcome column) {
  const Count iterations = std::max(all.iterations, column.iterations);
  const double residual = std::max(all.residual, column.residual);
  const auto weight = [](const Outcome& outcome) {
    if (outcome.status == Status::interrupted) return 3;
    if (outcome.status == Status::converged) return 0;
    return outcome.method_failed ? 2 : 1;
  };
  if (weight(column) > weight(all)) all = std::move(column);
  all.iterations = iterations;
  all.residual = residual;
}

}  // namespace

template <class T>
Driver<T>::Driver(VectorSpace& space, SystemOperator<T>& matrix, Preconditioner<T>* preconditioner,
                  MakeMethod<T>* make_method, const DriverSettings& settings,
                  const LeastSquares<T>* least_squares)
    : space_(space),
      unknowns_(least_squares != nullptr ? least_squares->unknowns : space),
      matrix_(matrix),
      least_squares_(least_squares),
      patience_(settings.patience),
      batch_(settings.batch.value_or(
          default_batch(space, !is_recordable(matrix, preconditioner) ||
                                   (preconditioner != nullptr && preconditioner->is_heavy())))),
      controls_(space.device(), settings.width),
      host_controls_(space.device(), settings.width, Placement::pinned),
      all_halted_(space.device(), 1),
      totals_(space.device(), Count{settings.width} * Workbench<T>::kMostTotals),
      residual_(space.device(), space.size(), settings.width),
      rhs_(space.device(), space.size(), settings.width),
      correction_(space.device(), unknowns_.size(), settings.width),
      gradient_(space.device(), least_squares != nullptr ? unknowns_.size() : 0) {
  matrix.reserve(settings.width);
  if (preconditioner != nullptr) preconditioner->reserve(settings.width);
  if (least_squares != nullptr) least_squares->adjoint.reserve(settings.width);
  const auto restart =
      static_cast<int>(std::clamp<Count>(settings.global_rows, 1, settings.restart));
  method_ = make_method({space, matrix, preconditioner, least_squares, controls_.data(),
                         totals_.data(), rhs_, correction_, settings.first_row, restart});
  space.communicator().agree();
  if (space.communicator().is_recordable() && is_recordable(matrix, preconditioner)) {
    recorded_batch_ = space.device().record([this] { enqueue_batch(); });
  }
}

template <class T>
void Driver<T>::enqueue_batch() {
  Device& device = space_.device();
  const Gated gated(device, width() == 1 ? &controls_.data()->gate : all_halted_.data());
  for (int step = 0; step < batch_; ++step) {
    method_->step();
    if (width() > 1)
      for_each(device, 1, CloseOnceAllHalt{controls_.data(), width(), all_halted_.data()});
  }
  device.copy(host_controls_.data(), controls_.data(), controls_.bytes(), Stream::main);
}

template <class T>
void Driver<T>::run(Call& call, const std::vector<Column*>& columns) {
  const TraceRange range("iterations");
  Device& device = space_.device();
  Control* controls = host_controls_.data();
  std::fill_n(controls, width(), Control::idle());
  if (std::ssize(columns) < width()) rhs_.zero();
  for (const Column* column : columns) {
    const int c = column->place;
    controls[c] = column->stopping.next_run();
    space_.each(ScaleResidual<T>{column->stopping.scale(), residual_[c], rhs_[c]});
  }
  device.copy(controls_.data(), controls, controls_.bytes(), Stream::main);
  all_halted_.zero();
  correction_.zero();
  method_->start();

  std::vector<Column*> running = columns;
  while (!running.empty()) {
    recorded_batch_ ? recorded_batch_() : enqueue_batch();
    device.wait();
    for (const Column* column : running)
      call.show(column->stopping.progress(column->index, controls[column->place]));
    const std::optional<Status> why = reason_to_stop(call);
    if (call.saver != nullptr) offer_iterate(call, columns, why.has_value());
    if (why) {
      for (Column* column : columns) column->stopping.cut_short(*why);
      break;
    }
    std::erase_if(running,
                  [&](Column* column) { return controls[column->place].halt() != Halt::running; });
  }
  method_->conclude();
}

template <class T>
void Driver<T>::offer_iterate(const Call& call, const std::vector<Column*>& columns,
                              bool is_cut_short) {
  const auto halt_of = [&](const Column* column) {
    return host_controls_.data()[column->place].halt();
  };
  const bool is_last =
      is_cut_short || (std::ranges::count(columns, Halt::running, halt_of) == 0 &&
                       std::ranges::count(columns, Halt::out_of_steps, halt_of) > 0);
  // Otherwise the solve's own result is the one to keep.
  if (is_last ? !method_->always_descends() : !space_.communicator().any(call.saver->is_due()))
    return;
  Columns<T> iterate(space_.device(), unknowns_.size(), call.x.columns);
  space_.communicator().agree();
  for (Count j = 0; j < call.x.columns; ++j) unknowns_.each(Copy<T>{call.x[j], iterate[j]});
  for (const Column* column : columns) {
    T* latest = iterate[column->index];
    Wide<T>* residual = residual_[column->place];  // Unused until the run's check.
    unknowns_.each(Copy<T>{correction_[column->place], latest});
    unknowns_.each(ApplyCorrection<T>{column->stopping.scale(), column->x, latest});
    matrix_.residual(column->b, latest, residual);
    constexpr double kMostRise = 1e6;
    const double rise = space_.norm(residual) / column->stopping.residual();
    const bool descends = method_->always_descends() && halt_of(column) != Halt::indefinite;
    if (!(rise < (descends ? kMostRise : 1))) unknowns_.each(Copy<T>{column->x, latest});
  }
  call.saver->take(iterate, is_last);
}

template <class T>
Misfit Driver<T>::measure(int place, const Wide<T>* b, const T* x) {
  matrix_.residual(b, x, residual_[place]);
  const double norm = space_.norm(residual_[place]);
  if (least_squares_ == nullptr || !(norm > 0) || !std::isfinite(norm)) return {norm};
  const double scale = scale_to_one(norm);
  space_.each(ScaleResidual<T>{scale, residual_[place], rhs_[place]});
  least_squares_->adjoint.apply({rhs_[place]}, {gradient_.data()});
  const double gradient = unknowns_.norm(gradient_.data());
  return {norm, gradient > 0 ? gradient / least_squares_->frobenius_norm / (scale * norm) : 0};
}

template <class T>
void Driver<T>::check(Column& column) {
  const TraceRange range("check");
  Stopping& stopping = column.stopping;
  const int c = column.place;
  T* candidate = correction_[c];
  unknowns_.each(ApplyCorrection<T>{stopping.scale(), column.x, candidate});
  const bool is_better =
      stopping.end_run(host_controls_.data()[c], measure(c, column.b, candidate));
  if (is_better) unknowns_.each(Copy<T>{candidate, column.x});
  if (stopping.wants_floor()) {
    matrix_.apply_magnitudes(column.x, residual_[c]);
    stopping.note_floor(kEpsilon<T> / 2 * space_.norm(residual_[c]));
    matrix_.residual(column.b, column.x, residual_[c]);
  }
}

template <class T>
std::optional<Status> Driver<T>::reason_to_stop(const Call& call) {
  const std::optional<double>& limit = call.limits.seconds;
  const bool is_late = limit && call.limits.spent_seconds + call.clock.seconds() >= *limit;
  if (!call.is_watched || !space_.communicator().any(is_late || call.is_cancelled)) return {};
  return space_.communicator().any(call.is_cancelled) ? Status::interrupted : Status::time_limit;
}

template <class T>
auto Driver<T>::admit(Call& call, Block<const Wide<T>> b, Block<T> x, Count first)
    -> std::vector<Column> {
  const Goal goal = least_squares_ == nullptr   ? Goal::system
                    : least_squares_->is_square ? Goal::system_by_least_squares
                                                : Goal::least_squares;
  std::vector<Column> columns;
  for (Count j = first; j < std::min(first + width(), b.columns); ++j) {
    const double rhs_norm = space_.norm(b[j]);
    if (rhs_norm == 0) {
      unknowns_.each(Fill<T>{T{}, x[j]});
      continue;
    }
    const auto place = static_cast<int>(j - first);
    const Misfit misfit = measure(place, b[j], x[j]);
    if (!std::isfinite(rhs_norm) || !std::isfinite(misfit.residual)) {
      fail(ErrorCode::invalid_input,
           "the norm of {} overflows or is NaN in column {}; scale the system",
           std::isfinite(rhs_norm) ? "the initial residual" : "the right-hand side", j + 1);
    }
    columns.push_back(
        {j, place, b[j], x[j], {call.limits, goal, patience_, kEpsilon<T>, rhs_norm, misfit}});
    call.show({j, call.limits.spent_iterations, misfit.residual / rhs_norm});
    if (const std::optional<Status> why = reason_to_stop(call))
      columns.back().stopping.cut_short(*why);
  }
  return columns;
}

template <class T>
Outcome Driver<T>::solve(Block<const Wide<T>> b, Block<T> x, const Limits& limits,
                         const Monitor& monitor, Saver<T>* saver) {
  Call call{limits, monitor, saver, x, space_.communicator().any(monitor || limits.seconds), {}};
  Outcome all;
  for (Count first = 0; first < b.columns; first += width()) {
    std::vector<Column> columns = admit(call, b, x, first);
    for (;;) {
      std::vector<Column*> open;
      for (Column& column : columns) {
        if (column.stopping.wants_run()) open.push_back(&column);
      }
      if (open.empty()) break;
      run(call, open);
      for (Column* column : open) check(*column);
    }
    for (const Column& column : columns) {
      Outcome outcome = column.stopping.outcome();
      if (b.columns > 1) outcome.message.insert(0, fmt::format("column {}: ", column.index + 1));
      merge(all, std::move(outcome));
    }
  }
  space_.device().wait();
  return all;
}

#define STRAKE_INSTANTIATE(T) template class Driver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
