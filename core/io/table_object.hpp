// A table as vectors, as a dense matrix, or as the triplets of a sparse one.
#pragma once

#include "core/io/stored_object.hpp"
#include "core/io/table.hpp"

namespace strake::detail {

StoredObject table_object(const FileName& file, Table table);

}  // namespace strake::detail
