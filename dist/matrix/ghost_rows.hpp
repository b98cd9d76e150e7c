// Ghost rows: copies of the rows of a distributed matrix that belong to a halo's ghosts. A product
// needs them of its right factor, a transpose of its source, and Schwarz for its overlap.
#pragma once

#include "dist/matrix/node_pattern.hpp"

namespace strake::detail {

/// Converts messages that count consecutive rows into messages that count their entries.
std::vector<Message> in_entries(Device& device, std::vector<Message> rows,
                                const Buffer<Index>& offsets);

/// A rank's own rows of a matrix, followed by the rows of the halo's ghosts. The matrix's pattern
/// and the halo must outlive it. On one rank it copies nothing.
class GhostRows {
 public:
  /// Collective. The symbolic phase, which fetches the rows' patterns.
  GhostRows(const NodePattern& matrix, const Halo& wanted);

  /// The columns ascend only in the own rows. A ghost row keeps the order of its owner.
  [[nodiscard]] const NodeLayout& layout() const { return layout_; }
  /// The numbering of the layout's columns. It has the matrix's ghosts and the ghost rows' too.
  [[nodiscard]] Numbering columns() const { return columns_; }

  /// Converts to a numbering with a subset of the ghosts, which must outlive this. A row with a
  /// column outside that subset must not be read afterwards.
  void renumber(const Numbering& fewer);

  template <class W>
  struct Values {
    Buffer<W> received;
    JoinedValues<W> all;  ///< In the order of the layout.
  };
  /// Collective. The numeric phase, where `own` are the matrix's values on this rank.
  template <class W>
  [[nodiscard]] Values<W> fetch(const W* own) const;

 private:
  /// Returns the number of entries in the ghost rows.
  Index fetch_lengths(const Halo& wanted);
  void fetch_columns(const NodePattern& matrix, Index entries);

  Runtime* runtime_;
  NodeLayout own_;
  NodeLayout layout_;
  Numbering columns_;
  const Index* sent_rows_;
  Buffer<Index> sent_offsets_;
  Index sent_entries_ = 0;
  Routes entry_routes_;
  Buffer<Index> offsets_;
  Buffer<Index> indices_;
  Buffer<Count> ghosts_;
};

}  // namespace strake::detail
