// Splits the result of the sparse algebra into the local and halo blocks that products need.
#pragma once

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/node_pattern.hpp"

namespace strake::detail {

/// The scalar CSR of a pattern's rows that have entries, with uninitialised values.
template <class T>
Csr<T> without_empty_rows(Device& device, const NodeLayout& nodes);

/// The entries of a pattern in own columns, and those in ghost columns. The pattern's arrays must
/// outlive it. A pattern with no ghosts is its own local part, and nothing is copied.
class SplitPattern {
 public:
  explicit SplitPattern(const NodePattern& pattern);

  [[nodiscard]] const NodeLayout& local() const { return local_; }
  /// Its columns count from the first ghost. It has no rows if there are no ghosts.
  [[nodiscard]] const NodeLayout& ghost() const { return ghost_; }

  /// Each takes its part from the values of the whole pattern.
  template <class W>
  [[nodiscard]] MaybeOwned<W> local_values(const W* whole) const;
  template <class W>
  [[nodiscard]] Buffer<W> ghost_values(const W* whole) const;

  /// Each returns its part as scalar CSR, with uninitialised values. The halo block leaves out its
  /// empty rows.
  template <class T>
  [[nodiscard]] Csr<T> local_block() const;
  template <class T>
  [[nodiscard]] Csr<T> halo_block() const;

 private:
  template <class W>
  [[nodiscard]] Buffer<W> take_values(const W* whole, bool is_ghost) const;

  Device* device_;
  NodeLayout whole_;
  NodeLayout local_;
  NodeLayout ghost_;
  Buffer<Index> local_offsets_;
  Buffer<Index> local_columns_;
  Buffer<Index> ghost_offsets_;
  Buffer<Index> ghost_columns_;
};

/// A DistMatrix on a given pattern, whose arrays must outlive it.
template <class T>
class ResultMatrix {
 public:
  /// Collective. The matrix has no values until assign() is called.
  explicit ResultMatrix(const NodePattern& pattern);

  /// Overwrites the matrix's values in place with those of the pattern, and counts a revision.
  void assign(const Wide<T>* values, Remainders remainders);

  SplitPattern parts;
  DistMatrix<T> matrix;
};

}  // namespace strake::detail
