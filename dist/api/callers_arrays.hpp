// Judges what a caller says of its arrays, before any of them is read.
#pragma once

#include "core/formats/format.hpp"
#include "dist/api/states.hpp"

namespace strake::detail {

Device& device_for(Runtime& runtime, Memory memory);

/// Refuses a pointer to `count` elements that is null, misaligned, or not in `memory`.
void require_array(Runtime& runtime, Memory memory, const void* pointer, Count count,
                   std::size_t alignment, std::string_view name);

template <class T>
auto* native_array(Runtime& runtime, Memory memory, T* values, Count count, std::string_view name) {
  using N = Native<std::remove_const_t<T>>;
  require_array(runtime, memory, values, count, alignof(N), name);
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const N, N>*>(values);
}

void require_base(int base);

template <class T>
Arrays<Native<T>> native_arrays(Runtime& runtime, const SparseArrays<T>& given);

}  // namespace strake::detail
