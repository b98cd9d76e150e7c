#pragma once

#include "dist/amg/node_pattern.hpp"
#include "dist/matrix/dist_matrix.hpp"
#include "kernels/amg/finest.hpp"

namespace strake::detail {

/// The system's matrix as one of nodes. It must outlive this.
template <class T>
class FinestLevel {
 public:
  /// Collective. `node_size` divides the number of rows.
  FinestLevel(const DistMatrix<T>& matrix, int node_size);

  [[nodiscard]] const NodePattern& pattern() const { return pattern_; }
  [[nodiscard]] Padding padding() const { return padding_; }

  /// As the matrix has them now.
  [[nodiscard]] Held<Wide<T>> values() const;
  /// By row. `given` has `count` columns of this rank's rows; see ArrangeModes.
  [[nodiscard]] Buffer<Wide<T>> modes(const T* given, int count) const;

 private:
  struct ScalarRows {
    Csr<Wide<T>> room;
    CsrView<Wide<T>> view;
  };

  /// The padded rows with their halo block's entries. They are copied only if they must be.
  [[nodiscard]] ScalarRows scalar_rows() const;
  Halo number_ghosts(Partition nodes);
  NodePattern find_pattern();

  const DistMatrix<T>& matrix_;
  int node_size_;
  Padding padding_{};
  Buffer<Index> ghost_columns_;
  NodePattern pattern_;
};

}  // namespace strake::detail
