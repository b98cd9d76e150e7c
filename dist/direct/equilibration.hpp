// What a factorisation with static pivots needs around it: a scaling in which a small pivot can be
// told by its size, and a test of the factors, since such a factorisation checks nothing itself.
// All of it is collective, and runs on the device.
#pragma once

#include <functional>

#include "dist/problem/problem.hpp"

namespace strake::detail {

/// Real diagonal matrices L and R for which the rows and columns of |L·A·R| sum to about 1. Most of
/// the diagonal of L·A·R is positive, and L = ±R if the matrix is symmetric.
template <class T>
struct Equilibration {
  Equilibration(Problem<T>& problem, bool is_symmetric);

  Buffer<T> left;
  Buffer<T> right;
};

enum class FactorQuality {
  accurate,    ///< A step of refinement removes at least three quarters of any error.
  singular,    ///< So it does apart from null vectors, of which the matrix has some.
  inaccurate,  ///< Refinement would stall, or would underestimate the error.
};

/// Tests factors by refinement on a random error. `solve` gives y = (L·A·R)⁻¹·x by them. A
/// `null_vector` of A, unless it is null, does not count as error.
template <class T>
FactorQuality test_factors(Problem<T>& problem, const Equilibration<T>& scaling,
                           const T* null_vector,
                           const std::function<void(const T* x, T* y)>& solve);

}  // namespace strake::detail
