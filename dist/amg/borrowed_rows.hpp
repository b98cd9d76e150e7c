#pragma once

#include "dist/amg/node_pattern.hpp"

namespace strake::detail {

/// A rank's rows of a matrix, followed by the rows of a halo's ghosts. The matrix and the halo must
/// outlive it. On one rank it copies nothing.
class BorrowedRows {
 public:
  /// Collective.
  BorrowedRows(const NodePattern& matrix, const Halo& wanted);

  /// Only the own rows have ascending columns.
  [[nodiscard]] const NodeLayout& layout() const { return layout_; }
  [[nodiscard]] Numbering columns() const { return columns_; }

  /// To a numbering with some of the ghosts, which must outlive this. Rows with others are spoilt.
  void renumber(const Numbering& fewer);

  template <class W>
  struct Values {
    Buffer<W> borrowed;
    JoinedValues<W> all;
  };
  /// Collective. `own` are the matrix's values.
  template <class W>
  [[nodiscard]] Values<W> fetch(const W* own) const;

 private:
  /// Returns the number of borrowed entries.
  Index fetch_lengths(const Halo& wanted);
  void fetch_columns(const NodePattern& matrix, Index entries);

  Runtime* runtime_;
  NodeLayout own_;
  NodeLayout layout_;
  Numbering columns_;
  const Index* lent_rows_;
  Buffer<Index> lent_offsets_;
  Index lent_entries_ = 0;
  Routes entry_routes_;
  Buffer<Index> offsets_;
  Buffer<Index> indices_;
  Buffer<Count> ghosts_;
};

}  // namespace strake::detail
