// Reads AmgX's extension of Matrix Market. A comment that starts with %%AMGX or %%NVAMG has the
// size of the blocks and some keywords: base0 for indices from 0, and diagonal, rhs and solution
// for what follows the entries, in that order. The sizes and indices count scalars, not blocks.
#pragma once

#include "core/io/stored_object.hpp"

namespace strake::detail {

/// False too for a file whose keywords leave it plain Matrix Market.
bool starts_as_amgx(std::string_view text);

/// The objects are A, and b and x0 if the file has them.
StoredObjects amgx_objects(LineReader& reader, ExpansionLimit& limit);

}  // namespace strake::detail
