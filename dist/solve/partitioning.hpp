// Resolves "auto" by the matrix's statistics. All is collective.
#pragma once

#include <strake/options.hpp>

#include "dist/matrix/repartition.hpp"
#include "dist/solve/system.hpp"

namespace strake::detail {

/// A copy with a smaller halo, or null to solve on the rows as they are dealt.
template <class T>
std::unique_ptr<Repartition<T>> choose_partition(System<T>& system, const Options& options);

/// Replaces "auto" in the options that a plan's method and preconditioner read.
template <class T>
void resolve_choices(Inspection<T>& inspection, Options& plan);

}  // namespace strake::detail
