// Draws a matrix's pattern.
#pragma once

#include <span>
#include <string>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// One side of a matrix, cut into cells that each get a whole number of pixels.
struct SpyAxis {
  SpyAxis(Count length, Count longer_length);

  Count size;
  Count per_cell;
  Count cells;
  Count cell_pixels;
};

/// A PNG file's bytes. `counts` has the entries in each cell, row by row.
std::string spy_png(const SpyAxis& rows, const SpyAxis& columns, std::span<const double> counts);

}  // namespace strake::detail
