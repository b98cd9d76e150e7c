#pragma once

#include "dist/preconditioners/node.hpp"

namespace strake::detail {

/// Collective. Builds the options' preconditioner on the first rank, for a copy of the whole
/// matrix. That rank calls make_preconditioner() in a runtime of its own, so a kind's factory may
/// return this wherever it has several ranks.
template <class T>
std::unique_ptr<SolverNode<T>> make_gathered(const NodeInput<T>& input);

}  // namespace strake::detail
