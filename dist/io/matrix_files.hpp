#pragma once

#include <string>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Writes Matrix Market or PETSc binary, according to the file's name. This is collective.
///
/// `index_bits` is 32, 64, or 0 for the narrowest that fits. A Matrix Market file has the array
/// format if `prefers_array` and every entry is stored. `comments` are whole lines, which follow
/// the banner.
template <class T>
void write_matrix(const DistMatrix<T>& a, const std::string& path, int index_bits,
                  bool prefers_array, const std::string& comments);

}  // namespace strake::detail
