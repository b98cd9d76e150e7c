#include "dist/solve/callbacks.hpp"

#include "kernels/sparse/row_sizes.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/precision.hpp"

namespace strake::detail {

template <class T>
CallersMap<T>::CallersMap(Runtime& runtime, Count rows, CallersFunction<T> function,
                          std::string_view name)
    : runtime_(runtime), function_(std::move(function)), name_(name) {
  if (!function_.is_on_host || runtime.device().backend() == Backend::cpu) return;
  host_x_ = {runtime.device(), rows, Placement::pinned};
  host_y_ = {runtime.device(), rows, Placement::pinned};
}

template <class T>
void CallersMap<T>::operator()(const T* x, T* y) {
  Device& device = runtime_.device();
  const StopFlagScope unstoppable(device, nullptr);  // The caller may use Strake.
  const auto call = [&](const T* from, T* to) {
    run_callback(name_, device, [&] { function_.apply(from, to); });
  };
  runtime_.comm().collectively([&] {
    if (host_x_.size() > 0) {
      device.transfer(host_x_.data(), x, host_x_.bytes());
      call(host_x_.data(), host_y_.data());
      device.transfer(y, host_y_.data(), host_y_.bytes());
    } else {
      device.lead(runtime_.callers_stream);
      call(x, y);
      device.follow(runtime_.callers_stream);
    }
  });
}

template <class T>
CallersOperator<T>::CallersOperator(Runtime& runtime, VectorSpace& space, Count first_row,
                                    CallersFunction<T> function)
    : map_(runtime, space.size(), std::move(function), "operator"),
      space_(space),
      first_row_(first_row),
      operand_(space.vector<T>()),
      narrow_(space.device(), kIsSingle<T> ? space.size() : 0),
      image_(space.vector<Wide<T>>()) {}

template <class T>
void CallersOperator<T>::apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y,
                                       MultiVectorView<const T> w, double* dots) {
  apply(x, y);
  reduce(space_.device(), space_.size(), Dot<T>{w[0], y[0]}, dots);
}

template <class T>
void CallersOperator<T>::apply_wide(const T* x, Wide<T>* y) {
  if constexpr (kIsSingle<T>) {
    map_(x, narrow_.data());
    space_.each(Widen<T>{narrow_.data(), y});
  } else {
    map_(x, y);
  }
}

template <class T>
void CallersOperator<T>::residual(const Wide<T>* b, const T* x, Wide<T>* r) {
  apply_wide(x, r);
  space_.each(Scale<Wide<T>>{Wide<T>(-1), r});
  space_.each(Axpy<Wide<T>>{Wide<T>(1), b, r});
}

/// Random factors keep the terms of a row from cancelling, and they rarely cancel in three trials.
template <class T>
void CallersOperator<T>::apply_magnitudes(const T* x, Wide<T>* y) {
  space_.each(Fill<Wide<T>>{Wide<T>{}, y});
  for (const std::uint64_t seed : {5, 6, 7}) {
    space_.each(FillRandom<T>{seed, first_row_, operand_.data()});
    space_.each(MultiplyElements<T>{x, operand_.data(), operand_.data()});
    apply_wide(operand_.data(), image_.data());
    space_.each(AddMagnitudes<Wide<T>>{image_.data(), y});
  }
}

#define STRAKE_INSTANTIATE(T)   \
  template class CallersMap<T>; \
  template class CallersOperator<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
