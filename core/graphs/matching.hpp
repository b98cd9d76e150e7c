#pragma once

#include <optional>
#include <vector>

#include "core/formats/host_csr.hpp"

namespace strake::detail {

struct Matching {
  /// The column matched with each row. Moving each row to that position puts the matched entries on
  /// the diagonal. It is always a permutation.
  std::vector<Count> places;
  /// The number of rows that could not be matched. If there are any, the matrix is structurally
  /// singular, and they are assigned the remaining positions.
  Count unmatched = 0;
  /// The logarithms of row and column scalings. If all rows are matched, these give the matched
  /// entries the magnitude 1, and no other entry a larger one.
  std::vector<double> row_logs;
  std::vector<double> column_logs;
};

/// Finds the row permutation that maximises the product of the diagonal. `sizes` holds the
/// magnitudes of a square matrix's entries, which must all be positive. It gives up, and returns
/// nothing, once its searches have read `most_reads` entries.
std::optional<Matching> match_largest(HostCsr<double> sizes, Count most_reads);

}  // namespace strake::detail
