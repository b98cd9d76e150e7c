// Finds the first fault in a matrix's arrays, where they lie, whatever they hold.
#pragma once

#include <strake/check.hpp>

#include <span>

#include "core/formats/format.hpp"
#include "kernels/device.hpp"
#include "kernels/sparse/checking.hpp"

namespace strake::detail {

struct CheckRequest {
  CheckOptions declared{};
  bool allows_duplicates = false;  ///< Only in unsorted storage.
  bool allows_any_value = false;
};

/// What the arrays of any checkable format come down to.
template <class T, class I>
struct CheckedArrays {
  CheckedPattern<I> pattern;
  Index slots;
  const T* values;
  bool lines_are_columns = false;
  Count first_line = 0;  ///< Added to the line of a fault.
};

/// Refuses a format that cannot be checked.
void require_checkable(const Format& format);

template <class T>
CheckedArrays<T, Index> checked_arrays(const Arrays<T>& arrays) {
  const Format& format = arrays.format;
  require_checkable(format);
  const bool is_ell = format.family == Family::ell;
  return {
      {arrays.offsets(), format.family == Family::coordinate ? arrays.parts[kRowIndices] : nullptr,
       arrays.indices(), is_ell ? arrays.rows : arrays.lines(), arrays.line_length(), arrays.width,
       arrays.base, format.block, nullptr},
      static_cast<Index>(arrays.slots),
      arrays.values,
      format.by_column};
}

std::size_t workspace_to_check(Count slots, const CheckRequest& request);

/// `workspace` is on the device and aligned to 8 bytes, or empty to have it allocated.
template <class T, class I>
CheckResult find_fault(Device& device, CheckedArrays<T, I> arrays, const CheckRequest& request,
                       std::span<std::byte> workspace = {});

/// A result with its message.
CheckResult finding_at(Fault fault, Count row, Count column, Count position);

/// Throws invalid_input if there is a fault.
void require_sound(const CheckResult& result);

}  // namespace strake::detail
