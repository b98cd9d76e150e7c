#pragma once

#include <string>

#include "dist/io/source.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Collective. Reads or generates a matrix. `partition` is that option's value; "auto" is replaced
/// by what it chose.
template <class T>
DistMatrix<T> load_matrix(Source& source, std::string& partition);

}  // namespace strake::detail
