#pragma once

#include <vector>

#include "core/formats/host_csr.hpp"

namespace strake::detail {

struct Matching {
  /// Where each row goes: the column whose diagonal entry it then holds. A permutation.
  std::vector<Index> places;
  /// The rows that no nonzero could be found for, which makes the matrix singular. They take the
  /// places that are left.
  Index unmatched = 0;
  /// If there is none, scaling by their exponentials makes the matched entries 1, and no other
  /// larger.
  std::vector<double> row_logs;
  std::vector<double> column_logs;
};

/// The order of the rows that gives the diagonal the largest product. `sizes` is square, and none
/// of its values is zero or negative.
Matching match_largest(HostCsr<double> sizes);

}  // namespace strake::detail
