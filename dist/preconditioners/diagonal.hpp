#pragma once

#include "dist/preconditioners/node.hpp"

namespace strake::detail {

/// Collective. Inverts the diagonal of the problem's matrix. If it cannot, it returns the obstacle
/// of the preconditioner `name`.
template <class T>
std::optional<Obstacle> invert_diagonal(Problem<T>& problem, std::string_view name,
                                        Buffer<T>& inverse);

}  // namespace strake::detail
