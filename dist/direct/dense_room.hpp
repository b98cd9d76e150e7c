#pragma once

#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// Collective. Refuses a dense matrix that will not fit, with the memory it would need. One rank
/// holds it on its device, and several hold ScaLAPACK's blocks on their hosts. Each rank's device
/// needs room for `further_rows` of its rows as well.
void require_dense_room(Runtime& runtime, Count order, std::size_t value_bytes, Count further_rows);

}  // namespace strake::detail
