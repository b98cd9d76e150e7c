#pragma once

#include <string>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Collective. As Matrix Market or PETSc binary, by the name. `index_bits` is 32, 64, or 0 for the
/// fewer that will do. Matrix Market is an array if that is preferred and every entry is stored.
/// `comments` are whole lines, which follow its banner.
template <class T>
void write_matrix(const DistMatrix<T>& a, const std::string& path, int index_bits,
                  bool prefers_array, const std::string& comments);

}  // namespace strake::detail
