// Assembly on the device: it sends a caller's entries to their rows' owners, sorts them, and sums
// the duplicates.
#pragma once

#include "dist/matrix/dist_matrix.hpp"
#include "kernels/fail.hpp"
#include "kernels/sparse/assembling.hpp"

namespace strake::detail {

/// A caller's arrays on the device. They have not been checked yet.
template <class T>
struct GivenEntries {
  GivenIndices rows;  ///< Either the rows' offsets, or a global row for each entry.
  GivenIndices columns;
  const T* values;
  Index count;
  int base;
  Count total_columns;
};

/// Remembers where each given entry went, so that new values need no sorting. It stores nothing if
/// the entries came sorted and distinct. Calls are collective unless they are marked as local.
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
  /// Overwrites the matrix's values, but only if the new ones are finite on every rank. V is T or
  /// Wide<T>. If they have to be rounded, the matrix keeps the remainders.
  template <class T, class V>
  void set_values(DistMatrix<T>& matrix, const V* values) const;

  /// Local. The copy serves another matrix with the same pattern.
  [[nodiscard]] AssemblyPlan copy(Device& device) const;

 private:
  void plan_routes(Runtime& runtime, Buffer<Index> destinations);
  /// Exchanges the terms. The result has those from other ranks first, and then this rank's own.
  template <class V>
  Buffer<V> routed(Runtime& runtime, const V* terms) const;
  /// Finds which terms are summed into which entry, and returns the pattern.
  template <class T>
  GlobalRows<T> plan_sums(Device& device, const Buffer<Count>& keys, Index rows,
                          Count total_columns);
  /// Returns false if a sum is not finite.
  template <class T>
  bool sum_terms(Runtime& runtime, const T* terms, Buffer<T>& values) const;

  std::optional<Count> given_count_;
  bool has_remote_terms_ = false;  ///< Whether any rank gave an entry that another rank owns.
  Routes routes_;
  Buffer<Index> by_destination_;  ///< The given entries, sorted by the rank that owns them.
  // See SumTerms.
  Buffer<Index> origins_;
  Buffer<Index> starts_;
};

}  // namespace strake::detail
