// The rigid-body modes of a solid: the translations along each axis, and then the rotations in each
// plane of two axes.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

STRAKE_HD int rigid_body_mode_count(int axes) { return axes * (axes + 1) / 2; }

/// One component of a mode, at the point whose coordinates are along(axis).
template <class Along>
STRAKE_HD double rigid_body_mode(int axes, int mode, int component, Along along) {
  if (mode < axes) return mode == component ? 1 : 0;
  const int axis = mode - axes;
  const int next = (axis + 1) % axes;
  return component == axis ? -along(next) : component == next ? along(axis) : 0;
}

}  // namespace strake::detail
