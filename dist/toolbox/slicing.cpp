#include "dist/toolbox/slicing.hpp"

#include <utility>

#include "dist/toolbox/operations.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The non-empty columns of `nonlocal`, each with its 1-norm. A column's owner sums it in row
/// order, so the result does not depend on the number of ranks.
template <class T>
std::vector<HaloColumn> halo_of(const DistMatrix<T>& nonlocal) {
  const DistMatrix<T> by_column = transpose(nonlocal, false);
  const GlobalRows<T> columns = rows_of(by_column);
  const std::vector<Index> offsets = columns.offsets.to_host();
  const std::vector<T> values = columns.values.to_host();
  std::vector<HaloColumn> own;
  for (Index c = 0; c < columns.rows(); ++c) {
    if (offsets[c] < offsets[c + 1]) own.push_back({by_column.first_row() + c, 0});
    for (Index e = offsets[c]; e < offsets[c + 1]; ++e) own.back().weight += magnitude(values[e]);
  }
  return nonlocal.runtime.comm().concatenate(own);
}

}  // namespace

template <class T>
SlicedMatrix<T> slice_matrix(const DistMatrix<T>& a, Count slices, Count index) {
  Device& device = a.runtime.device();
  const Count n = a.rows.total();
  if (slices < 1)
    fail(ErrorCode::invalid_argument, "there must be 1 slice or more, not {}", slices);
  if (index < 0 || index >= slices)
    fail(ErrorCode::invalid_argument, "the slice's index {} is outside 0 to {}", index, slices - 1);
  if (n != a.columns.total())
    fail(ErrorCode::invalid_input, "only a square matrix can be sliced, not {} x {}", n,
         a.columns.total());
  const Count start = std::min(index * ceil_div(n, slices), n);
  const Count end = std::min(start + ceil_div(n, slices), n);
  to_index(end - start, "columns of a slice");

  // The slice's rows on this rank, as local indices.
  const Count first = std::clamp<Count>(start - a.first_row(), 0, a.local_rows());
  const Count last = std::clamp<Count>(end - a.first_row(), 0, a.local_rows());
  GlobalRows<T> inside = filtered(device, rows_of(a), {.first_row = first, .end_row = last});
  const GlobalRows<T> identity = identity_rows<T>(device, a.first_row(), inside.rows());
  GlobalRows<T> outside = interleaved(device, filtered(device, identity, {.end_row = first}),
                                      filtered(device, identity, {.first_row = last}));
  DistMatrix<T> padded =
      with_rows(a, interleaved(device, copy_of(device, inside.view()), std::move(outside)));

  inside.offsets = Buffer<Index>::copy_of(device, inside.offsets.data() + first, last - first + 1);
  const Index own_rows = inside.rows();
  const SplitRows<T> split = split_rows(device, std::move(inside), start, end);
  const Partition rows = Partition::from_sizes(a.runtime.comm().gather_all(last - first));
  DistMatrix<T> local(a.runtime, rows, end - start,
                      with_global_columns(device, split.local.view(), own_rows, {nullptr, 0}));
  DistMatrix<T> nonlocal(
      a.runtime, rows, n,
      with_global_columns(device, split.halo.view(), own_rows, {split.halo_columns.data(), 0}));
  std::vector<HaloColumn> halo = halo_of(nonlocal);
  return {start, end, std::move(padded), std::move(local), std::move(nonlocal), std::move(halo)};
}

#define STRAKE_INSTANTIATE(T) \
  template SlicedMatrix<T> slice_matrix(const DistMatrix<T>&, Count, Count);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
