#pragma once

#include "core/formats/shared_patterns.hpp"
#include "core/formats/split.hpp"
#include "dist/matrix/halo.hpp"
#include "dist/matrix/partition.hpp"
#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// A matrix partitioned by rows. A rank stores its rows as two CSR blocks: the local block has the
/// columns that the rank owns, and the halo block has the ghost columns. DistProduct multiplies by
/// it.
template <class T>
struct DistMatrix {
  /// Collective. A square matrix's columns are partitioned as its rows, any other's evenly.
  DistMatrix(Runtime& shared_runtime, const Partition& row_partition, Count total_columns,
             GlobalRows<T> global_rows);
  DistMatrix(Runtime& shared_runtime, const Partition& row_partition,
             const Partition& column_partition, GlobalRows<T> global_rows);
  DistMatrix(Runtime& shared_runtime, Partition row_partition, Partition column_partition,
             SplitRows<T> blocks);
  /// Rounds a matrix to single precision, and keeps the remainders.
  template <class W>
  explicit DistMatrix(DistMatrix<W>&& given);

  /// Collective. Copies in place, and refuses another pattern or partition.
  void copy_values(const DistMatrix& other);

  [[nodiscard]] int rank() const { return runtime.comm().rank(); }
  [[nodiscard]] Count first_row() const { return rows.first(rank()); }
  [[nodiscard]] Count local_rows() const { return rows.size(rank()); }
  [[nodiscard]] Count first_column() const { return columns.first(rank()); }
  [[nodiscard]] Count local_columns() const { return columns.size(rank()); }

  Runtime& runtime;
  Partition rows;
  Partition columns;
  Count entries;  ///< On all ranks.
  SplitRows<T> split;
  /// What rounding to single precision took from each block's values. Empty if it took nothing.
  Buffer<T> local_remainders;
  Buffer<T> halo_remainders;
  Halo halo;                              ///< Its ghosts are the columns of the halo block.
  Count revision = 0;                     ///< Counts the times that it has had new values.
  mutable SharedPatterns local_patterns;  ///< Of the local block.
};

}  // namespace strake::detail
