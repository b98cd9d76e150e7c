#include "core/formats/split.hpp"

#include <utility>

#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/splitting.hpp"

namespace strake::detail {

template <class T>
SplitRows<T> split_rows(Device& device, GlobalRows<T> rows, Count first_column, Count end_column) {
  const Index n = rows.rows();
  const GlobalPattern pattern{rows.offsets.data(), rows.columns.data(), first_column, end_column};
  Buffer<Index> nonlocal_offsets(device, n + 1);
  Buffer<Index> halo_row_places(device, n + 1);
  for_each(device, n, CountNonlocal{pattern, nonlocal_offsets.data(), halo_row_places.data()});
  const Index nonlocal = counts_to_offsets(device, nonlocal_offsets);
  const Index halo_rows = counts_to_offsets(device, halo_row_places);
  const Count local = rows.entries() - nonlocal;

  SplitRows<T> split{
      .local = {{device, n + 1}, {device, local}, {device, nonlocal > 0 ? local : 0}, {}},
      .halo = {{device, halo_rows + 1},
               {device, nonlocal},
               {device, nonlocal},
               {device, halo_rows}},
      .halo_columns = {}};
  Buffer<Count> nonlocal_columns(device, nonlocal);
  for_each(
      device, n + 1,
      FillSplit<T>{pattern, n, rows.values.data(), nonlocal_offsets.data(), halo_row_places.data(),
                   split.local.offsets.data(), split.local.columns.data(),
                   split.local.values.data(), split.halo.offsets.data(), split.halo.row_ids.data(),
                   nonlocal_columns.data(), split.halo.values.data()});
  if (nonlocal == 0) split.local.values = std::move(rows.values);
  rows = {};

  split.halo_columns = sorted_distinct(device, nonlocal_columns, split.halo.columns.data());
  return split;
}

#define STRAKE_INSTANTIATE(T) \
  template SplitRows<T> split_rows(Device&, GlobalRows<T>, Count, Count);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
