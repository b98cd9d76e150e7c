// Reads NumPy's arrays, and the sparse matrices of scipy.sparse.save_npz.
#pragma once

#include "core/io/archive.hpp"
#include "core/io/stored_object.hpp"

namespace strake::detail {

/// An array of one dimension is a column.
StoredObject numpy_object(const FileName& file, const Bytes& bytes);

/// Returns nothing unless the members are those of one of SciPy's matrices.
std::optional<StoredObject> scipy_matrix(const FileName& file, const std::vector<Member>& members);

}  // namespace strake::detail
