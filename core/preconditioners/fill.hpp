// The pattern of an incomplete factorisation.
#pragma once

#include "core/formats/csr.hpp"
#include "core/vector_space.hpp"

namespace strake::detail {

/// The rows by colour, such that few of one colour are neighbours.
Buffer<Index> multicolour_order(Device& device, const CsrPattern& a);

/// Where each row is in `order`.
Buffer<Index> positions_in(Device& device, const Buffer<Index>& order);

/// Collective. The pattern of A in `order`, unless that is empty, with its whole diagonal and the
/// fill up to that level. With `mirrors`, the upper triangle is the image of the lower. It has no
/// values.
Csr<Index> factor_pattern(VectorSpace& space, const CsrPattern& a, Index entries,
                          const Buffer<Index>& order, bool mirrors, int fill_level);

}  // namespace strake::detail
