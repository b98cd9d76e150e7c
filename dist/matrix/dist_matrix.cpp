#include "dist/matrix/dist_matrix.hpp"

#include <utility>

#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"
#include "kernels/vector/precision.hpp"
#include "kernels/vector/reductions.hpp"

namespace strake::detail {
namespace {

template <class T>
Csr<T> rounded(Device& device, Csr<Wide<T>> given, Buffer<T>& remainders) {
  Buffer<T> values(device, given.entries());
  remainders = Buffer<T>(device, given.entries());
  const Round<T> round{given.values.data(), values.data(), remainders.data()};
  if (reduce_to_host(device, given.entries(), round)[0] == 0) remainders = {};
  return {std::move(given.offsets), std::move(given.columns), std::move(values),
          std::move(given.row_ids)};
}

template <class T>
bool has_same_pattern(Device& device, const Csr<T>& a, const Csr<T>& b) {
  const auto are_equal = [&](const Buffer<Index>& x, const Buffer<Index>& y) {
    return x.size() == y.size() &&
           reduce_to_host(device, x.size(), CountUnequal{x.data(), y.data()})[0] == 0;
  };
  return are_equal(a.offsets, b.offsets) && are_equal(a.columns, b.columns) &&
         are_equal(a.row_ids, b.row_ids);
}

template <class T>
SplitRows<T> split_at_own_columns(Runtime& runtime, const Partition& columns, GlobalRows<T> rows) {
  const int rank = runtime.comm().rank();
  const Count end = columns.first(rank) + to_index(columns.size(rank), "columns");
  return split_rows(runtime.device(), std::move(rows), columns.first(rank), end);
}

}  // namespace

template <class T>
DistMatrix<T>::DistMatrix(Runtime& shared_runtime, const Partition& row_partition,
                          Count total_columns, GlobalRows<T> global_rows)
    : DistMatrix(shared_runtime, row_partition,
                 total_columns == row_partition.total()
                     ? row_partition
                     : Partition::even(total_columns, row_partition.ranks()),
                 std::move(global_rows)) {}

template <class T>
DistMatrix<T>::DistMatrix(Runtime& shared_runtime, const Partition& row_partition,
                          const Partition& column_partition, GlobalRows<T> global_rows)
    : DistMatrix(shared_runtime, row_partition, column_partition,
                 split_at_own_columns(shared_runtime, column_partition, std::move(global_rows))) {}

template <class T>
DistMatrix<T>::DistMatrix(Runtime& shared_runtime, Partition row_partition,
                          Partition column_partition, SplitRows<T> blocks)
    : runtime(shared_runtime),
      rows(std::move(row_partition)),
      columns(std::move(column_partition)),
      entries(runtime.comm().sum(blocks.entries())),
      split(std::move(blocks)),
      halo(runtime, columns,
           Buffer<Count>::copy_of(runtime.device(), split.halo_columns.data(),
                                  split.halo_columns.size())) {}

template <class T>
template <class W>
DistMatrix<T>::DistMatrix(DistMatrix<W>&& given)
    : runtime(given.runtime),
      rows(given.rows),
      columns(given.columns),
      entries(given.entries),
      halo(std::move(given.halo)) {
  split = {rounded(runtime.device(), std::move(given.split.local), local_remainders),
           rounded(runtime.device(), std::move(given.split.halo), halo_remainders),
           std::move(given.split.halo_columns)};
}

template <class T>
void DistMatrix<T>::copy_values(const DistMatrix& other) {
  Device& device = runtime.device();
  const bool is_alike = &runtime == &other.runtime && rows == other.rows &&
                        columns == other.columns &&
                        has_same_pattern(device, split.local, other.split.local) &&
                        has_same_pattern(device, split.halo, other.split.halo) &&
                        split.halo_columns.to_host() == other.split.halo_columns.to_host();
  if (runtime.comm().any(!is_alike))
    fail(ErrorCode::invalid_input, "the new values have another pattern, partition or context");
  if (&other == this) return;
  const auto copy_of = [&](const Buffer<T>& values) {
    return Buffer<T>::copy_of(device, values.data(), values.size());
  };
  std::pair remainders(copy_of(other.local_remainders), copy_of(other.halo_remainders));
  runtime.comm().check_errors();
  std::tie(local_remainders, halo_remainders) = std::move(remainders);
  for (const auto block : {&SplitRows<T>::local, &SplitRows<T>::halo}) {
    const Buffer<T>& values = (other.split.*block).values;
    device.copy((split.*block).values.data(), values.data(), values.bytes(), Stream::main);
  }
  ++revision;
}

#define STRAKE_INSTANTIATE(T) template struct DistMatrix<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)
template DistMatrix<float>::DistMatrix(DistMatrix<double>&&);
template DistMatrix<Complex<float>>::DistMatrix(DistMatrix<Complex<double>>&&);

}  // namespace strake::detail
