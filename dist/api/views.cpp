// Copies between a caller's dense arrays and distributed vectors.
#include "dist/api/callers_arrays.hpp"
#include "dist/matrix/value_range.hpp"

namespace strake::detail {
namespace {

template <class T, class N>
auto fitting(const DenseView<T>& view, std::string_view name, const DistVectors<N>& vectors) {
  if (view.rows != vectors.local_rows()) {
    fail(ErrorCode::invalid_argument, "{} has {} rows, but this rank's part of it has {}", name,
         view.rows, vectors.local_rows());
  }
  return strided(vectors.runtime, view, name);
}

/// Between any memories, for columns whose elements lie side by side.
template <class N>
void copy_columns(Device& device, Strided<const N> from, Strided<N> to, Count columns) {
  for (Count j = 0; j < columns && from.rows > 0; ++j) {
    device.copy(to.data + j * to.leading, from.data + j * from.leading, from.rows * sizeof(N),
                Stream::main);
  }
  device.wait();
}

/// Within one memory.
template <class N>
void copy_elements(Device& device, Strided<const N> from, Strided<N> to, Count columns) {
  for_each(device, from.rows * columns,
           StridedUpdate<N>{StridedUpdate<N>::Kind::copy, N{}, from, to});
  device.wait();
}

template <class N>
Strided<N> packed(N* data, Count rows) {
  return {data, rows, 1, rows};
}

}  // namespace

template <class T>
void copy_in(ReadView<T> from, std::string_view name, DistVectors<Native<T>>& to) {
  using N = Native<T>;
  Strided<const N> source = fitting(from, name, to);
  Device& own = device_for(to.runtime, from.memory);
  Buffer<N> staging(own, source.stride > 1 ? to.values.size() : 0);
  if (source.stride > 1) {
    copy_elements(own, source, packed(staging.data(), source.rows), to.columns);
    source = packed<const N>(staging.data(), source.rows);
  }
  copy_columns(to.runtime.device(), source, packed(to.view().data, source.rows), to.columns);
}

template <class T>
void copy_out(const DistVectors<Native<T>>& from, DenseView<T> to, std::string_view name) {
  using N = Native<T>;
  const Strided<N> target = fitting(to, name, from);
  const Strided<const N> source = packed(from.values.data(), target.rows);
  if (target.stride == 1) return copy_columns(from.runtime.device(), source, target, from.columns);
  Device& own = device_for(from.runtime, to.memory);
  Buffer<N> staging(own, from.values.size());
  copy_columns(from.runtime.device(), source, packed(staging.data(), target.rows), from.columns);
  copy_elements(own, packed<const N>(staging.data(), target.rows), target, from.columns);
}

template <class T>
void copy_in_from_double(ReadView<DoubleOf<T>> from, std::string_view name, std::string_view role,
                         DistVectors<Native<T>>& to) {
  DistVectors<Wide<Native<T>>> given(to.runtime, to.rows, to.columns);
  copy_in<DoubleOf<T>>(from, name, given);
  VectorCheck check(to.runtime.device());
  if constexpr (kIsSingle<Native<T>>) {
    check.require_single_range(given, role);
  } else {
    check.require_finite(given, role);
  }
  to.adopt(std::move(given.values));
}

template <class T>
void copy_out_to_double(const DistVectors<Native<T>>& from, DenseView<DoubleOf<T>> to,
                        std::string_view name) {
  using N = Native<T>;
  if constexpr (kIsSingle<N>) {
    DistVectors<Wide<N>> wide(from.runtime, from.rows, from.columns);
    for_each(from.runtime.device(), from.values.size(),
             Widen<N>{from.values.data(), wide.values.data()});
    copy_out(wide, to, name);
  } else {
    copy_out(from, to, name);
  }
}

#define STRAKE_INSTANTIATE(T)                                                                     \
  template void copy_in<T>(ReadView<T>, std::string_view, DistVectors<Native<T>>&);               \
  template void copy_out(const DistVectors<Native<T>>&, DenseView<T>, std::string_view);          \
  template void copy_in_from_double<T>(ReadView<DoubleOf<T>>, std::string_view, std::string_view, \
                                       DistVectors<Native<T>>&);                                  \
  template void copy_out_to_double<T>(const DistVectors<Native<T>>&, DenseView<DoubleOf<T>>,      \
                                      std::string_view);
STRAKE_EACH_PUBLIC_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
