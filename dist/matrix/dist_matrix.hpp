#pragma once

#include "core/formats/split.hpp"
#include "dist/matrix/partition.hpp"
#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// A matrix sliced by rows: this rank's local and halo blocks in CSR, and its halo's routes.
/// DistProduct multiplies by it.
template <class T>
struct DistMatrix {
  /// Collective. A square matrix's columns are dealt as its rows are, any other's evenly.
  DistMatrix(Runtime& shared_runtime, const Partition& row_partition, Count total_columns,
             GlobalRows<T> global_rows);
  DistMatrix(Runtime& shared_runtime, Partition row_partition, Partition column_partition,
             GlobalRows<T> global_rows);
  /// Rounds a matrix to single precision, and keeps the remainders.
  template <class W>
  explicit DistMatrix(DistMatrix<W>&& given);

  /// Collective. In place; refuses another pattern or partition.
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
  /// What rounding took from each block's values; empty if nothing.
  Buffer<T> local_remainders;
  Buffer<T> halo_remainders;
  Routes routes;
  Buffer<Index> sent_elements;
  Count revision = 0;  ///< Counts the times that it has had new values.
};

}  // namespace strake::detail
