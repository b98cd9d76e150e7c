// Prints a distributed matrix, or draws its sparsity pattern. Both functions are collective.
#pragma once

#include <string>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// A grid of all entries, or of the four corners of a large matrix. Every rank gets the text.
template <class T>
std::string matrix_text(const DistMatrix<T>& a);

template <class T>
void draw_pattern(const DistMatrix<T>& a, const std::string& path);

}  // namespace strake::detail
