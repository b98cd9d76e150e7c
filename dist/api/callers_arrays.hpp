// Judges what a caller says of its arrays, before any of them is read.
#pragma once

#include "core/formats/format.hpp"
#include "dist/api/states.hpp"
#include "kernels/vector/strided.hpp"

namespace strake::detail {

/// Refuses one that is negative, or too large for a rank.
Index size_of(Count size, std::string_view what);

/// It makes the context's GPU current, so a local call starts with it.
Device& device_for(Runtime& runtime, Memory memory);

/// Refuses a pointer to `count` elements that is null, misaligned, or not in `memory`. Later
/// work on the device follows that on the caller's stream.
void require_array(Runtime& runtime, Memory memory, const void* pointer, Count count,
                   std::size_t alignment, std::string_view name);

template <class T>
auto* native_array(Runtime& runtime, Memory memory, T* values, Count count, std::string_view name) {
  using N = Native<std::remove_const_t<T>>;
  require_array(runtime, memory, values, count, alignof(N), name);
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const N, N>*>(values);
}

template <class T>
auto strided(Runtime& runtime, const DenseView<T>& view, std::string_view name) {
  constexpr double kFarthest = 0x1p56;
  const auto real = [](Count number) { return static_cast<double>(number); };
  if (view.rows < 0 || view.columns < 0 || view.leading < 0 || view.stride < 1 ||
      (real(view.rows) * real(view.stride) + real(view.leading)) *
              std::max(real(view.columns), 1.0) >
          kFarthest) {
    fail(ErrorCode::invalid_argument,
         "{} cannot have {} x {} elements with the stride {} and the leading dimension {}", name,
         view.rows, view.columns, view.stride, view.leading);
  }
  const Count leading = view.leading > 0 ? view.leading : view.rows * view.stride;
  const bool lies_by_column = leading > (view.rows - 1) * view.stride;
  const bool lies_by_row = view.stride > (view.columns - 1) * leading;
  if (!lies_by_column && !lies_by_row)
    fail(ErrorCode::invalid_argument,
         "the columns of {} run into each other: its leading dimension {} is too small", name,
         leading);
  auto* data = native_array(runtime, view.memory, view.data, view.rows * view.columns, name);
  return Strided<std::remove_pointer_t<decltype(data)>>{data, view.rows, view.stride, leading};
}

/// From and to this rank's rows of vectors with as many columns. They wait.
template <class T>
void copy_in(ReadView<T> from, std::string_view name, DistVectors<Native<T>>& to);
template <class T>
void copy_out(const DistVectors<Native<T>>& from, DenseView<T> to, std::string_view name);

/// The same for arrays in double precision, which `to` keeps beside the rounded values. A value
/// that T cannot hold is refused as one of `role`.
template <class T>
void copy_in_from_double(ReadView<DoubleOf<T>> from, std::string_view name, std::string_view role,
                         DistVectors<Native<T>>& to);
template <class T>
void copy_out_to_double(const DistVectors<Native<T>>& from, DenseView<DoubleOf<T>> to,
                        std::string_view name);

void require_workspace(Runtime& runtime, Memory memory, std::span<std::byte> workspace,
                       std::size_t needed, std::size_t alignment = 16);

void require_base(int base);

template <class T>
Arrays<Native<T>> native_arrays(Runtime& runtime, const SparseArrays<T>& given);

}  // namespace strake::detail
