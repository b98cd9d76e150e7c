// The symbolic phase of ILU(k) and IC(k). The entries of A and the diagonal have level 0, and
// elimination gives the other entries the level of fill
//
//     level(i, j) = min over m < min(i, j) of level(i, m) + level(m, j) + 1
//
// The pattern holds the entries of level k or less. It is built one level at a time, so that all
// rows can be processed in parallel. kernels/preconditioners/incomplete.hpp has the numeric phase.
#pragma once

#include "core/formats/csr.hpp"
#include "core/vector_space.hpp"

namespace strake::detail {

/// The rows sorted by a greedy colouring, so that rows of one colour are rarely coupled.
Buffer<Index> multicolour_order(Device& device, const CsrPattern& a);

/// The inverse of the permutation `order`.
Buffer<Index> positions_in(Device& device, const Buffer<Index>& order);

/// Collective. Returns the pattern of the factors, without values: that of A, with a full diagonal
/// and the fill up to `fill_level`. A is first permuted by `order`, unless that is empty. With
/// `symmetrises`, the upper triangle is taken to be the transpose of the lower.
Csr<Index> factor_pattern(VectorSpace& space, const CsrPattern& a, Index entries,
                          const Buffer<Index>& order, bool symmetrises, int fill_level);

}  // namespace strake::detail
