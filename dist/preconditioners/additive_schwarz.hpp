#pragma once

#include "core/preconditioners/preconditioners.hpp"

namespace strake::detail {

/// What becomes of the results for the ghosts.
enum class Schwarz {
  restricted,  ///< They are dropped.
  symmetric,   ///< Their owners add them, which keeps the whole Hermitian.
};

/// Additive Schwarz: applies `inner`, which works on the subdomain, to distributed vectors.
template <class T>
std::unique_ptr<Preconditioner<T>> across_ranks(VectorSpace& space, Subdomain<T> subdomain,
                                                Schwarz kind,
                                                std::unique_ptr<Preconditioner<T>> inner);

}  // namespace strake::detail
