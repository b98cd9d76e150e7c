// Refuses a caller's values that a precision cannot hold, and names their row. No call is
// collective.
#pragma once

#include <limits>
#include <string_view>

#include "core/formats/csr.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// It keeps its counters on the device, so that a check allocates nothing.
class VectorCheck {
 public:
  explicit VectorCheck(Device& device);

  /// Refuses NaN and infinity.
  template <class T>
  void require_finite(const DistVectors<T>& vectors, std::string_view name) {
    require_within(vectors, std::numeric_limits<double>::max(), name);
  }
  /// Also refuses what would round to infinity in single precision.
  template <class T>
  void require_single_range(const DistVectors<T>& vectors, std::string_view name) {
    require_within(vectors, std::numeric_limits<float>::max(), name);
  }

 private:
  template <class T>
  void require_within(const DistVectors<T>& vectors, double most, std::string_view name);

  Buffer<double> totals_;
};

/// Whether a matrix with these values can be rounded to single precision, whatever its rows are.
template <class W>
bool is_in_single_range(Device& device, const Buffer<W>& values);

/// Refuses an entry that is too large for single precision, and a row so small that rounding would
/// lose digits which the remainders cannot keep.
template <class W>
void require_single_range(const GlobalRows<W>& rows, Count first_row);

}  // namespace strake::detail
