#pragma once

#include "core/operator.hpp"
#include "dist/matrix/partition.hpp"
#include "dist/runtime/runtime.hpp"
#include "kernels/buffer.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

/// Dense columns sliced by rows. They start as zeros.
template <class T>
struct DistVectors {
  DistVectors(Runtime& shared_runtime, Partition row_partition, Count column_count)
      : runtime(shared_runtime), rows(std::move(row_partition)), columns(column_count) {
    constexpr Count kMostColumns = Count{1} << 20U;
    if (columns < 0 || columns > kMostColumns) {
      fail(ErrorCode::invalid_input, "vectors have 0 to {} columns, not {}", kMostColumns, columns);
    }
    values = Buffer<T>(runtime.device(), local_rows() * columns);
    values.zero();
  }

  [[nodiscard]] Count first_row() const { return rows.first(runtime.team().rank()); }
  [[nodiscard]] Count local_rows() const { return rows.size(runtime.team().rank()); }
  Block<T> block() { return {values.data(), columns, local_rows()}; }
  [[nodiscard]] Block<const T> block() const { return {values.data(), columns, local_rows()}; }

  /// Copies from the host, naming the row of a value that is not finite.
  void assign(std::span<const T> host) {
    if (static_cast<Count>(host.size()) != values.size()) {
      fail(ErrorCode::invalid_argument, "{} values were given for {} rows of {} columns",
           host.size(), local_rows(), columns);
    }
    for (Count i = 0; i < values.size(); ++i) {
      if (is_finite(host[i])) continue;
      fail(ErrorCode::invalid_input, "row {} of the vectors has a NaN or an infinity in column {}",
           first_row() + i % local_rows() + 1, i / local_rows() + 1);
    }
    runtime.device().transfer(values.data(), host.data(), host.size_bytes());
  }

  Runtime& runtime;
  Partition rows;
  Count columns;
  Buffer<T> values;
};

}  // namespace strake::detail
