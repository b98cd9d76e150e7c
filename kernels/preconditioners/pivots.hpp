// The test for an acceptable pivot in the incomplete factorisations, and the remedy for a
// breakdown: factorising A + shift·diag(A) instead. After Manteuffel, "Shifted incomplete Cholesky
// factorization" (1979), as cited in the documentation of PETSc's PCICC.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

struct PivotRule {
  /// ±1 if every pivot must be real with that sign, or 0 if any will do.
  int sign;
  /// Each diagonal entry moves away from zero by this fraction of its magnitude.
  double shift;

  /// The shifted diagonal entry of `row`. A zero is shifted relative to the row's largest entry.
  template <class T>
  [[nodiscard]] STRAKE_HD T diagonal(const CsrView<T>& a, Index row) const {
    const Index entry = a.pattern().find(row, row);
    const T value = real_if_hermitian(entry >= 0 ? a.values[entry] : T{});
    if (shift == 0) return value;
    if (sign == 0 && !is_zero(value)) return static_cast<Real<T>>(1 + shift) * value;
    double size = magnitude(value);
    for (Index e = a.offsets[row]; is_zero(value) && e < a.offsets[row + 1]; ++e)
      size = std::fmax(size, magnitude(a.values[e]));
    return value + from_parts<T>((sign < 0 ? -shift : shift) * size, 0);
  }

  /// Removes the imaginary part that rounding leaves on a pivot that must be real.
  template <class T>
  [[nodiscard]] STRAKE_HD T real_if_hermitian(T pivot) const {
    return sign == 0 ? pivot : T(real_part(pivot));
  }

  /// A pivot below 16ε of the `original` diagonal entry counts as zero, since it is no larger than
  /// the rounding errors of a few updates.
  template <class T>
  [[nodiscard]] STRAKE_HD bool accepts(T pivot, T original) const {
    const double size = sign == 0 ? magnitude(pivot) : sign * static_cast<double>(real_part(pivot));
    return size > 16 * kEpsilon<T> * magnitude(original) && is_finite(pivot) &&
           is_finite(T(1) / pivot);
  }
};

}  // namespace strake::detail
