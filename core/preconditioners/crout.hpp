// Incomplete LU by the size of the entries, on the host.
#pragma once

#include <optional>

#include "core/formats/host_csr.hpp"

namespace strake::detail {

struct DropRule {
  /// An entry goes if it is below this share of √|its pivot · the diagonal entry of its other
  /// index|.
  double tolerance;
  Count most_entries;
  /// ±1 if the matrix is Hermitian and may be definite with that sign, else 0. It then reads one
  /// triangle, and adds what it drops to the diagonal, which keeps the factors definite.
  int sign;
};

/// L without its unit diagonal, and U, in one matrix; nothing if they would have too many entries.
/// A pivot that is too small is enlarged, so none is zero.
template <class T>
std::optional<HostCsr<T>> factor_by_threshold(const HostCsr<T>& a, const DropRule& rule);

}  // namespace strake::detail
