#include "dist/triangular/dist_inverse.hpp"

#include "core/triangular/dense_inverse.hpp"
#include "dist/direct/block_cyclic.hpp"
#include "dist/direct/dense_memory.hpp"
#include "dist/matrix/inspect.hpp"
#include "dist/toolbox/operations.hpp"
#include "dist/triangular/dist_triangle.hpp"

namespace strake::detail {
namespace {

template <class T>
Pivot zero_on_diagonal(const DistMatrix<T>& a) {
  const std::vector<T> diagonal = diagonal_of(a).entries.to_host();
  const Count row = std::find(diagonal.begin(), diagonal.end(), T{}) - diagonal.begin();
  Pivot own;
  if (row < std::ssize(diagonal)) {
    const std::vector<Index> ends = a.split.local.offsets.to_host(row, 2);
    const std::vector<Index> columns = a.split.local.columns.to_host(ends[0], ends[1] - ends[0]);
    const bool is_stored = std::binary_search(columns.begin(), columns.end(), row);
    own = {row, is_stored ? PivotKind::numerical : PivotKind::structural};
  }
  return first_pivot(a.runtime.comm(), own, a.first_row());
}

template <class T>
void invert_across_ranks(DistVectors<T>& a, TriangleKind kind) {
  const Count rows = a.local_rows();
  const ProcessGrid grid(a.runtime);
  BlockCyclic<T> blocks(grid, a.rows, static_cast<Index>(a.columns));
  blocks.load(
      [&](Index first, Index count) { return a.values.to_host(first * rows, count * rows); });
  blocks.invert_triangle(kind);
  blocks.store([&](Index first, const std::vector<T>& panel) {
    a.runtime.device().transfer(a.values.data() + first * rows, panel.data(),
                                panel.size() * sizeof(T));
  });
}

}  // namespace

template <class T>
std::variant<Pivot, DistVectors<T>> inverse_of_triangle(const DistMatrix<T>& a, TriangleKind kind) {
  require_square(a.rows.total(), a.columns.total());
  Device& device = a.runtime.device();
  const Count n = a.rows.total();
  const Index rows = a.split.local.rows();
  const bool is_single_rank = a.runtime.comm().size() == 1;
  const Count workspace_size = is_single_rank ? inverse_workspace_size(device.backend(), rows) : 0;
  require_dense_memory(a.runtime, n, sizeof(T),
                       is_single_rank ? workspace_size / std::max(rows, 1) : rows);
  if (const Pivot pivot = kind.has_unit_diagonal ? Pivot{} : zero_on_diagonal(a); pivot.is_zero())
    return pivot;

  DistVectors<T> inverse(a.runtime, a.rows, n);
  const Dense<T> slice{inverse.values.data(), rows, static_cast<Index>(n), rows};
  EntryFilter filter;
  (kind.is_upper ? filter.lowest_diagonal : filter.highest_diagonal) = a.first_row();
  for_each(device, rows,
           ScatterRowsToDense<T>{filtered(device, rows_of(a), filter).view(), 0, slice});
  if (kind.has_unit_diagonal) {
    for_each(device, rows,
             SetUnitDiagonal<T>{slice.block(0, static_cast<Index>(a.first_row()), rows, rows)});
  }
  if (is_single_rank) {
    Buffer<T> workspace(device, workspace_size);
    static_cast<void>(invert_dense_triangle(device, slice, kind, workspace.data()));
  } else if constexpr (kScalapackBuilt) {
    invert_across_ranks(inverse, kind);
  }
  device.wait();
  return inverse;
}

#define STRAKE_INSTANTIATE(T)                                                            \
  template std::variant<Pivot, DistVectors<T>> inverse_of_triangle(const DistMatrix<T>&, \
                                                                   TriangleKind);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
