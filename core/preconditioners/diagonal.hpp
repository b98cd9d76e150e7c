#pragma once

#include "core/preconditioners/preconditioners.hpp"

namespace strake::detail {

/// Returns the first global row with a zero pivot, if there is one.
template <class T>
std::optional<Count> invert_diagonal(const PreconditionerInput<T>& input, Buffer<T>& inverse);

}  // namespace strake::detail
