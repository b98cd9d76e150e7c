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

/// The largest count that a rank may index. The margin keeps an index from overflowing when it is
/// rounded up to a whole slice, which has at most 1024 rows.
constexpr Count kMostIndices = std::numeric_limits<Index>::max() - 1024;

/// Narrows a count to an Index, or throws. `what` is a plural noun for the message.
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
