#include "core/krylov/driver.hpp"

#include <algorithm>

#include "kernels/fail.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// The number of steps between two checks by the host. On a GPU a check costs about as much as a
/// small step, so a batch spreads that cost over several. A longer batch wastes more steps after
/// convergence, whose communication still takes place. On the CPU a check costs nothing.
int default_batch(const VectorSpace& space, bool has_heavy_steps) {
  if (space.device().backend() == Backend::cpu || has_heavy_steps) return 1;
  return space.communicator().is_recordable() ? 16 : 4;
}

template <class T>
bool is_recordable(const Operator<T>& matrix, const Operator<T>* preconditioner) {
  return matrix.is_recordable() && (preconditioner == nullptr || preconditioner->is_recordable());
}

}  // namespace

template <class T>
Driver<T>::Driver(VectorSpace& space, SystemOperator<T>& matrix, Preconditioner<T>* preconditioner,
                  MakeMethod<T>* make_method, const DriverSettings& settings,
                  const LeastSquares<T>* least_squares)
    : space_(space),
      unknowns_(least_squares != nullptr ? least_squares->unknowns : space),
      matrix_(&matrix),
      preconditioner_(preconditioner),
      least_squares_(least_squares),
      patience_(settings.patience),
      batch_(settings.batch.value_or(
          default_batch(space, !is_recordable(matrix, preconditioner) ||
                                   (preconditioner != nullptr && preconditioner->is_heavy())))),
      controls_(space.device(), settings.width),
      host_controls_(space.device(), settings.width, Placement::pinned),
      all_halted_(space.device(), 1),
      totals_(space.device(), Count{settings.width} * KrylovWorkspace<T>::kMostTotals),
      residual_(space.device(), space.size(), settings.width),
      correction_(space.device(), unknowns_.size(), settings.width),
      gradient_(space.device(), least_squares != nullptr ? unknowns_.size() : 0) {
  // Least squares also scale a residual to measure it, and must then still have the original.
  if (kIsSingle<T> || least_squares != nullptr) {
    own_rhs_ = {space.device(), space.size(), settings.width};
    rhs_ = own_rhs_;
  } else if constexpr (!kIsSingle<T>) {
    rhs_ = residual_;
  }
  if (settings.weights) {
    weighted_matrix_ = std::make_unique<WeightedMatrix<T>>(space, matrix, *settings.weights);
    weighted_preconditioner_ =
        std::make_unique<WeightedPreconditioner<T>>(space, preconditioner, *settings.weights);
    matrix_ = weighted_matrix_.get();
    preconditioner_ = weighted_preconditioner_.get();
  }
  matrix_->reserve(settings.width);
  if (preconditioner_ != nullptr) preconditioner_->reserve(settings.width);
  if (least_squares != nullptr) least_squares->adjoint.reserve(settings.width);
  const auto restart =
      static_cast<int>(std::clamp<Count>(settings.global_rows, 1, settings.restart));
  method_ = make_method({.space = space,
                         .matrix = *matrix_,
                         .preconditioner = preconditioner_,
                         .least_squares = least_squares,
                         .controls = controls_.data(),
                         .totals = totals_.data(),
                         .r = rhs_,
                         .x = correction_,
                         .first_row = settings.first_row,
                         .restart = restart});
  space.communicator().check_errors();
  if (space.communicator().is_recordable() && is_recordable(matrix, preconditioner)) {
    recorded_batch_ = space.device().record([this] { enqueue_batch(); });
  }
}

template <class T>
void Driver<T>::enqueue_batch() {
  Device& device = space_.device();
  const StopFlagScope scope(device,
                            width() == 1 ? &controls_.data()->stop_flag : all_halted_.data());
  for (int step = 0; step < batch_; ++step) {
    method_->step();
    if (width() > 1)
      for_each(device, 1, StopWhenAllHalt{controls_.data(), width(), all_halted_.data()});
  }
  device.copy(host_controls_.data(), controls_.data(), controls_.bytes(), Stream::main);
}

template <class T>
void Driver<T>::run(Call& call, const std::vector<Column*>& columns) {
  const TraceRange range("iterations");
  Device& device = space_.device();
  Control* controls = host_controls_.data();
  std::fill_n(controls, width(), Control::idle());
  for (int c = 0; c < width(); ++c) {
    if (std::ranges::count(columns, c, &Column::place) == 0) space_.each(Fill<T>{T{}, rhs_[c]});
  }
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
    if (call.observers.viewer) view_iterate(call, columns);
    for (const Column* column : running)
      call.show(column->stopping.progress(column->index, controls[column->place]));
    const std::optional<Status> why = reason_to_stop(call);
    if (call.observers.saver != nullptr) offer_iterate(call, columns, why.has_value());
    if (why) {
      for (Column* column : columns) column->stopping.cut_short(*why);
      break;
    }
    std::erase_if(running,
                  [&](Column* column) { return controls[column->place].halt() != Halt::running; });
  }
  method_->conclude();
  if (!weighted_matrix_) return;
  for (const Column* column : columns) weighted_matrix_->restore_units(correction_[column->place]);
}

template <class T>
MultiVector<T> Driver<T>::earlier_corrections(const Call& call) {
  MultiVector<T> corrections(space_.device(), unknowns_.size(), call.observers.x.columns);
  corrections.zero();
  for (const Column& column : call.columns)
    unknowns_.each(Copy<T>{column.d, corrections[column.index]});
  return corrections;
}

template <class T>
void Driver<T>::add_run(const Column& column, T* e) {
  if (weighted_matrix_) weighted_matrix_->restore_units(e);
  unknowns_.each(ApplyCorrection<T>{column.stopping.scale(), column.d, e});
}

template <class T>
void Driver<T>::view_iterate(const Call& call, const std::vector<Column*>& columns) {
  MultiVector<T> iterate = earlier_corrections(call);
  MultiVector<T> kept(space_.device(), unknowns_.size(), width());
  space_.communicator().check_errors();
  for (int c = 0; c < width(); ++c) unknowns_.each(Copy<T>{correction_[c], kept[c]});
  method_->preview();
  for (const Column* column : columns) {
    unknowns_.each(Copy<T>{correction_[column->place], iterate[column->index]});
    add_run(*column, iterate[column->index]);
  }
  for (int c = 0; c < width(); ++c) unknowns_.each(Copy<T>{kept[c], correction_[c]});
  const MultiVectorView<const T> x = call.observers.x;
  for (Count j = 0; j < x.columns; ++j) unknowns_.each(ApplyCorrection<T>{1, x[j], iterate[j]});
  call.observers.viewer(iterate);
}

template <class T>
void Driver<T>::offer_iterate(const Call& call, const std::vector<Column*>& columns,
                              bool is_cut_short) {
  const auto halt_of = [&](const Column* column) {
    return host_controls_.data()[column->place].halt();
  };
  const auto is_at_limit = [&](const Column* column) {
    return halt_of(column) == Halt::out_of_steps &&
           column->stopping.is_out_of_iterations(host_controls_.data()[column->place]);
  };
  const bool is_last = is_cut_short || (std::ranges::count(columns, Halt::running, halt_of) == 0 &&
                                        std::ranges::any_of(columns, is_at_limit));
  IterateSaver<T>& saver = *call.observers.saver;
  const MultiVectorView<const T> x = call.observers.x;
  // A solve that ends early returns the iterate with the least residual. Its last iterate is worth
  // saving instead only if the method reduces the error at every step.
  if (is_last ? !method_->always_descends() : !space_.communicator().any(saver.is_due())) return;
  MultiVector<T> iterate = earlier_corrections(call);
  Buffer<Wide<T>> residual = space_.vector<Wide<T>>();
  space_.communicator().check_errors();
  for (const Column* column : columns) {
    T* latest = iterate[column->index];
    unknowns_.each(Copy<T>{correction_[column->place], latest});
    add_run(*column, latest);
    matrix_->residual(column->r, latest, residual.data());
    // The residual of such a method may rise while its error falls. This loose bound only rejects
    // an iterate that has diverged.
    constexpr double kMostRise = 1e6;
    const double rise = space_.norm(residual.data()) / column->stopping.residual();
    const bool descends = method_->always_descends() && halt_of(column) != Halt::indefinite;
    if (!(rise < (descends ? kMostRise : 1))) unknowns_.each(Copy<T>{column->d, latest});
  }
  for (Count j = 0; j < x.columns; ++j) unknowns_.each(ApplyCorrection<T>{1, x[j], iterate[j]});
  saver.take(iterate, is_last);
}

template <class T>
ResidualNorms Driver<T>::start_from(int place, const Wide<T>* r) {
  if (weighted_matrix_) {
    weighted_matrix_->weigh(r, residual_[place]);
  } else {
    space_.each(Copy<Wide<T>>{r, residual_[place]});
  }
  return measure(place);
}

template <class T>
ResidualNorms Driver<T>::measure(int place) {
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
  unknowns_.each(ApplyCorrection<T>{stopping.scale(), column.d, candidate});
  matrix_->residual(column.r, candidate, residual_[c]);
  if (stopping.end_run(host_controls_.data()[c], measure(c)))
    unknowns_.each(Copy<T>{candidate, column.d});
  if (stopping.wants_floor()) {
    matrix_->apply_magnitudes(column.d, residual_[c]);
    stopping.note_floor(kEpsilon<T> / 2 * space_.norm(residual_[c]));
    matrix_->residual(column.r, column.d, residual_[c]);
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
void Driver<T>::admit(Call& call, std::span<const Correction<T>> corrections) {
  const Goal goal = least_squares_ == nullptr   ? Goal::system
                    : least_squares_->is_square ? Goal::system_by_least_squares
                                                : Goal::least_squares;
  std::vector<Column>& columns = call.columns;
  for (const auto& [index, r, d, limits, target, first_residual] : corrections) {
    const auto place = static_cast<int>(columns.size());
    unknowns_.each(Fill<T>{T{}, d});
    const ResidualNorms misfit = start_from(place, r);
    columns.push_back({index, place, r, d, {limits, target, goal, patience_, kEpsilon<T>, misfit}});
    if (first_residual) call.show({index, limits.spent_iterations, *first_residual});
    if (const std::optional<Status> why = reason_to_stop(call))
      columns.back().stopping.cut_short(*why);
  }
}

template <class T>
std::vector<Outcome> Driver<T>::solve(std::span<const Correction<T>> corrections,
                                      const Observers<T>& observers) {
  const Limits& limits = corrections.front().limits;
  Call call{limits, observers, space_.communicator().any(observers.monitor || limits.seconds), {}};
  admit(call, corrections);
  std::vector<Column>& columns = call.columns;
  for (;;) {
    std::vector<Column*> open;
    for (Column& column : columns) {
      if (column.stopping.wants_run()) open.push_back(&column);
    }
    if (open.empty()) break;
    run(call, open);
    for (Column* column : open) check(*column);
  }
  std::vector<Outcome> outcomes;
  outcomes.reserve(columns.size());
  for (const Column& column : columns) outcomes.push_back(column.stopping.outcome());
  return outcomes;
}

template <class T>
Outcome Driver<T>::solve(const Wide<T>* r, T* d, double reduction, Count max_iterations) {
  const double norm = residual_norms_of(r).residual;
  const Correction<T> only{
      .column = 0,
      .r = r,
      .d = d,
      .limits = {.max_iterations = max_iterations},
      .target = {.residual = reduction, .reference = norm > 0 ? norm : 1, .gradient = reduction}};
  return solve({&only, 1}, {}).front();
}

template <class T>
void Driver<T>::precondition(std::span<const Correction<T>> corrections) {
  const auto count = static_cast<int>(corrections.size());
  std::array<double, kMaxRightHandSides> scales{};
  for (int c = count; c < width(); ++c) space_.each(Fill<T>{T{}, rhs_[c]});
  for (int c = 0; c < count; ++c) {
    scales[c] = scale_to_one(start_from(c, corrections[c].r).residual);
    space_.each(ScaleResidual<T>{scales[c], residual_[c], rhs_[c]});
  }
  preconditioner_->apply(rhs_, correction_);
  for (int c = 0; c < count; ++c) {
    if (weighted_matrix_) weighted_matrix_->restore_units(correction_[c]);
    space_.each(UnscaleCorrection<T>{scales[c], correction_[c], corrections[c].d});
  }
}

#define STRAKE_INSTANTIATE(T) template class Driver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
