// Incomplete LU factorisation with threshold dropping (ILUT), on the host.
#pragma once

#include <optional>

#include "core/formats/host_csr.hpp"

namespace strake::detail {

struct DropRule {
  /// At step k, an entry that couples k with j is dropped if its magnitude is at most
  /// tolerance·√|pivotₖ·aⱼⱼ|. Symmetric diagonal scaling of A does not change this test.
  double tolerance;
  Count most_entries;
  /// ±1 if the matrix is Hermitian and may be definite with that sign, and 0 otherwise. With a
  /// sign, only the lower triangle is read, and dropped entries are compensated on the diagonal,
  /// which keeps the factors of a definite matrix definite.
  int sign;
};

/// Returns U and L, without its unit diagonal, in one matrix, or nothing if they would have more
/// than `most_entries`. A pivot that is too small is enlarged, so none is zero.
template <class T>
std::optional<HostCsr<T>> factor_by_threshold(const HostCsr<T>& a, const DropRule& rule);

}  // namespace strake::detail
