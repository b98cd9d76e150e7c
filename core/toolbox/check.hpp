// Finds the first fault in a matrix's arrays. It works in place, and is safe on any contents.
#pragma once

#include <strake/check.hpp>

#include <span>

#include "core/formats/format.hpp"
#include "kernels/device.hpp"
#include "kernels/sparse/checking.hpp"

namespace strake::detail {

struct CheckRequest {
  CheckOptions declared{};
  bool allows_duplicates = false;  ///< This applies only to unsorted storage.
  bool allows_any_value = false;
};

/// A common description of the arrays of every checkable format.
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
  return {.pattern = {.offsets = arrays.offsets(),
                      .lines =
                          format.family == Family::coordinate ? arrays.parts[kRowIndices] : nullptr,
                      .indices = arrays.indices(),
                      .line_count = is_ell ? arrays.rows : arrays.lines(),
                      .index_count = arrays.line_length(),
                      .width = arrays.width,
                      .base = arrays.base,
                      .block = format.block,
                      .finding = nullptr},
          .slots = static_cast<Index>(arrays.slots),
          .values = arrays.values,
          .lines_are_columns = format.by_column};
}

std::size_t workspace_to_check(Count slots, const CheckRequest& request);

/// `workspace` must be device memory aligned to 8 bytes. If it is empty, one is allocated.
template <class T, class I>
CheckResult find_fault(Device& device, CheckedArrays<T, I> arrays, const CheckRequest& request,
                       std::span<std::byte> workspace = {});

/// Builds the result for a fault, including its message.
CheckResult finding_at(Fault fault, Count row, Count column, Count position);

/// Throws invalid_input if there is a fault.
void require_valid(const CheckResult& result);

}  // namespace strake::detail
