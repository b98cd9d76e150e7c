// Declares and calls the Fortran routines of BLAS, LAPACK and ScaLAPACK, which have no C header.
#pragma once

#include <cstddef>

#include "kernels/dense/library.hpp"

/// Declares the s, d, c and z versions of a routine. Fortran takes the lengths of the string
/// arguments as hidden arguments at the end.
#define STRAKE_DECLARE_FORTRAN(prefix, name, ...) \
  extern "C" {                                    \
  void prefix##s##name##_(__VA_ARGS__);           \
  void prefix##d##name##_(__VA_ARGS__);           \
  void prefix##c##name##_(__VA_ARGS__);           \
  void prefix##z##name##_(__VA_ARGS__);           \
  }
/// Selects the version for the scalar type T that is in scope.
#define STRAKE_FORTRAN(prefix, name) \
  version_for<T>(prefix##s##name##_, prefix##d##name##_, prefix##c##name##_, prefix##z##name##_)

namespace strake::detail::fortran {

using Text = const char*;
using Int = const int&;
using Length = std::size_t;

inline Text triangle_letter(TriangleKind kind) { return kind.is_upper ? "U" : "L"; }
inline Text diagonal_letter(TriangleKind kind) { return kind.has_unit_diagonal ? "U" : "N"; }

}  // namespace strake::detail::fortran
