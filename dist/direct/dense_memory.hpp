#pragma once

#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// Collective. Throws if a dense matrix will not fit, and says how much memory it would need. A
/// single rank holds it on its device, and several ranks hold ScaLAPACK's blocks on their hosts.
/// Each rank's device must also have memory for `further_rows` rows of it.
void require_dense_memory(Runtime& runtime, Count order, std::size_t value_bytes,
                          Count further_rows);

}  // namespace strake::detail
