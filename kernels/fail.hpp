#pragma once

#include <fmt/core.h>
#include <strake/error.hpp>

#include <limits>
#include <string_view>
#include <utility>

#include "kernels/scalar.hpp"

namespace strake::detail {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(code, fmt::format(message, std::forward<Args>(args)...));
}

/// It leaves room for a last slice.
constexpr Count kMostIndices = std::numeric_limits<Index>::max() - 1024;

/// Narrows a count of `what` (a plural) that one rank must index.
inline Index to_index(Count count, std::string_view what) {
  if (count > kMostIndices) {
    fail(ErrorCode::invalid_input, "one rank would hold {} {}, and the limit is {}; use more ranks",
         count, what, kMostIndices);
  }
  return static_cast<Index>(count);
}

inline void require_square(Count rows, Count columns) {
  if (rows != columns)
    fail(ErrorCode::invalid_input, "the matrix is {} x {}, and must be square", rows, columns);
}

}  // namespace strake::detail
