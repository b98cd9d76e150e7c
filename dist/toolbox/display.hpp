// Shows a distributed matrix to a person. Both are collective.
#pragma once

#include <string>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// A grid of all entries, or of the four corners. Every rank gets it.
template <class T>
std::string matrix_text(const DistMatrix<T>& a);

template <class T>
void draw_pattern(const DistMatrix<T>& a, const std::string& path);

}  // namespace strake::detail
