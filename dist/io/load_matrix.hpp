#pragma once

#include <string>

#include "dist/io/source.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Reads or generates a matrix collectively. `partition` is the value of that option, and "auto" is
/// replaced by the choice made.
template <class T>
DistMatrix<T> load_matrix(Source& source, std::string& partition);

}  // namespace strake::detail
