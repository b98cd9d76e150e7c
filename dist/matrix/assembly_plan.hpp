// From a caller's entries to a rank's sorted rows, on the device.
#pragma once

#include "dist/matrix/dist_matrix.hpp"
#include "kernels/fail.hpp"
#include "kernels/sparse/assembling.hpp"

namespace strake::detail {

/// Arrays on the device, which may hold anything.
template <class T>
struct GivenEntries {
  GivenIndices rows;  ///< Offsets, or a global row for each entry.
  GivenIndices columns;
  const T* values;
  Index count;
  int base;
  Count total_columns;
};

/// Remembers where each given entry went, so that new values can follow. It holds nothing if they
/// came sorted and distinct. Its calls are collective.
class AssemblyPlan {
 public:
  template <class T>
  GlobalRows<T> take_rows(Runtime& runtime, const Partition& rows, const GivenEntries<T>& given);
  template <class T>
  GlobalRows<T> take_coordinates(Runtime& runtime, const Partition& rows,
                                 const GivenEntries<T>& given);

  /// Local. Refuses a number of new values that is not that of the given entries.
  template <class T>
  void require_count(const DistMatrix<T>& matrix, Count count) const {
    const Count expected = given_count_.value_or(matrix.split.entries());
    if (count != expected)
      fail(ErrorCode::invalid_argument, "{} values were given for {} entries", count, expected);
  }
  /// In place, and only once every rank's values are found finite. V is T or Wide<T>; the matrix
  /// keeps what rounding takes from the latter.
  template <class T, class V>
  void set_values(DistMatrix<T>& matrix, const V* values) const;

  /// Local. For another matrix with the same pattern.
  [[nodiscard]] AssemblyPlan copy(Device& device) const;

 private:
  void plan_routes(Runtime& runtime, Buffer<Index> destinations);
  /// Other ranks' terms for this one, and then its own.
  template <class V>
  Buffer<V> routed(Runtime& runtime, const V* terms) const;
  /// Returns the pattern.
  template <class T>
  GlobalRows<T> plan_sums(Device& device, const Buffer<Count>& keys, Index rows,
                          Count total_columns);
  /// False if a sum is not finite.
  template <class T>
  bool sum_terms(Runtime& runtime, const T* terms, Buffer<T>& values) const;

  std::optional<Count> given_count_;
  bool travels_ = false;  ///< On some rank.
  Routes routes_;
  Buffer<Index> by_destination_;
  Buffer<Index> origins_;
  Buffer<Index> starts_;
};

}  // namespace strake::detail
