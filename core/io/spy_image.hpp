// Draws a matrix's sparsity pattern as a PNG.
#pragma once

#include <span>
#include <string>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// One axis of the matrix, divided into cells that each get a whole number of pixels.
struct SpyAxis {
  SpyAxis(Count length, Count longer_length);

  Count size;
  Count per_cell;
  Count cells;
  Count cell_pixels;
};

/// Returns the bytes of a PNG file. `counts` has the number of entries in each cell, row by row.
std::string spy_png(const SpyAxis& rows, const SpyAxis& columns, std::span<const double> counts);

}  // namespace strake::detail
