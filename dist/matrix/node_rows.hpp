// A DistMatrix as the operand of the sparse algebra; see node_pattern.hpp.
#pragma once

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/node_pattern.hpp"
#include "kernels/sparse/node_rows.hpp"

namespace strake::detail {

/// Joins the local and halo blocks of a matrix, which must outlive it, and groups the unknowns into
/// nodes. It copies nothing for a scalar matrix in double precision that has no halo.
template <class T>
class NodeRows {
 public:
  /// Collective. A `node_size` above 1 needs a square matrix, and must divide its order.
  explicit NodeRows(const DistMatrix<T>& matrix, int node_size = 1);

  [[nodiscard]] const NodePattern& pattern() const { return pattern_; }
  [[nodiscard]] Padding padding() const { return padding_; }

  /// The matrix's present values, in double precision and in the order of the pattern.
  [[nodiscard]] MaybeOwned<Wide<T>> values(Remainders remainders) const;

 private:
  struct ScalarRows {
    Csr<Wide<T>> storage;  ///< Empty if the view is the matrix's local block.
    CsrView<Wide<T>> view;
  };

  /// The padded rows with the entries of both blocks. With no `remainders` they have no values.
  [[nodiscard]] ScalarRows scalar_rows(bool with_columns,
                                       std::optional<Remainders> remainders) const;
  Halo number_ghosts();
  NodePattern find_pattern();

  const DistMatrix<T>& matrix_;
  int node_size_;
  Padding padding_{};
  /// The joined number of each column of the halo block. It is empty for nodes of one unknown.
  Buffer<Index> ghost_columns_;
  std::shared_ptr<const Csr<Index>> local_blocks_;  ///< Set if the pattern is the local block's.
  NodePattern pattern_;
};

}  // namespace strake::detail
