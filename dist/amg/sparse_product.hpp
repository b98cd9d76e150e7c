// The product of two distributed matrices: its pattern once, and its values as often as needed.
#pragma once

#include <optional>

#include "dist/amg/borrowed_rows.hpp"
#include "kernels/amg/product_pattern.hpp"

namespace strake::detail {

struct ListedColumns {
  Buffer<Index> offsets;
  Buffer<Index> columns;
};

/// Collective. The distinct columns of each row's terms, ascending; nothing if the ranks have more
/// than `most_entries` between them.
template <class Terms>
std::optional<ListedColumns> distinct_columns(Runtime& runtime, const Terms& terms, Index rows,
                                              Index column_count, Count most_entries);

/// The patterns of both factors must outlive it. All calls are collective.
class SparseProduct {
 public:
  /// Nothing if it would have more than `most_values`. See ProductTerms for `wanted`.
  static std::optional<SparseProduct> plan(const NodePattern& left, const NodePattern& right,
                                           Count most_values, const Index* wanted = nullptr);

  [[nodiscard]] const NodePattern& pattern() const { return pattern_; }

  template <class W>
  [[nodiscard]] Buffer<W> values(const W* left, const W* right) const;

 private:
  SparseProduct(const NodeLayout& left, BorrowedRows right, NodePattern pattern)
      : left_(left), right_(std::move(right)), pattern_(std::move(pattern)) {}

  NodeLayout left_;
  BorrowedRows right_;
  NodePattern pattern_;
};

}  // namespace strake::detail
