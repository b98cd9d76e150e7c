#include "core/toolbox/global_rows.hpp"

#include <utility>

#include "core/formats/balanced.hpp"
#include "core/formats/selection.hpp"
#include "kernels/fail.hpp"
#include "kernels/sparse/products.hpp"

namespace strake::detail {

template <class T>
GlobalRows<T> with_global_columns(Device& device, const CsrView<T>& block, Index rows,
                                  GlobalColumnMap names) {
  GlobalRows<T> all{{device, rows + 1},
                    {device, block.entries},
                    Buffer<T>::copy_of(device, block.values, block.entries),
                    {}};
  for_each(device, rows + 1,
           OffsetsOfAllRows{block.rows, block.offsets, block.row_ids, all.offsets.data()});
  for_each(device, block.entries, ToGlobalColumns{block.columns, names, all.columns.data()});
  return all;
}

template <class T>
GlobalRows<T> joined(Device& device, const SplitRows<T>& split, Count first_column) {
  const Index rows = split.local.rows();
  return interleaved(
      device, with_global_columns(device, split.local.view(), rows, {nullptr, first_column}),
      with_global_columns(device, split.halo.view(), rows, {split.halo_columns.data(), 0}));
}

template <class T>
GlobalRows<T> interleaved(Device& device, GlobalRows<T> a, GlobalRows<T> b) {
  if (b.entries() == 0) return a;
  const Index entries = to_index(a.entries() + b.entries(), "entries");
  GlobalRows<T> both{{device, a.rows() + 1}, {device, entries}, {device, entries}, {}};
  for_each(device, both.offsets.size(),
           AddOffsets{a.offsets.data(), b.offsets.data(), both.offsets.data()});
  for (const auto& [own, other] : {std::pair(a.view(), b.view()), std::pair(b.view(), a.view())}) {
    for_each_entry(device, own.lines(),
                   Interleave<T>{own, other, both.columns.data(), both.values.data()});
  }
  return both;
}

template <class T>
GlobalRows<T> filtered(Device& device, const GlobalRows<T>& rows, const EntryFilter& filter) {
  const GlobalView<T> view = rows.view();
  const Selection selected(device, view.lines(), PassesFilter<T>{view, filter});
  GlobalRows<T> kept{selected.offsets(), {device, selected.size()}, {device, selected.size()}, {}};
  for_each(device, view.entries,
           CopySelected<T>{view, selected.view(), kept.columns.data(), kept.values.data()});
  return kept;
}

template <class T>
GlobalRows<T> identity_rows(Device& device, Count first_row, Index rows) {
  GlobalRows<T> identity{{device, rows + 1}, {device, rows}, {device, rows}, {}};
  for_each(device, rows + 1,
           FillIdentity<T>{rows, first_row, identity.offsets.data(), identity.columns.data(),
                           identity.values.data()});
  return identity;
}

template <class T>
Sums<ScaledSquares::kSums> difference_squares(Device& device, const GlobalRows<T>& a,
                                              const GlobalRows<T>& b) {
  Buffer<Wide<T>> differences(device, a.entries() + b.entries());
  for_each_entry(device, a.view().lines(),
                 Differences<T>{a.view(), b.view(), true, differences.data()});
  for_each_entry(device, b.view().lines(),
                 Differences<T>{b.view(), a.view(), false, differences.data() + a.entries()});
  return reduce_to_host(device, differences.size(), NormSquares<Wide<T>>{differences.data()});
}

template <class T>
Buffer<double> row_norms(Device& device, const GlobalRows<T>& rows) {
  // The value is fixed, not chosen from the row lengths, so that the order of a row's sum does not
  // depend on the other rows.
  constexpr int kLanesPerRow = 4;
  Buffer<double> norms(device, rows.rows());
  if (norms.size() == 0) return norms;
  // The row drivers always load x[column], so all columns point at one dummy element.
  Buffer<Index> columns(device, rows.entries());
  Buffer<T> operand(device, 1);
  columns.zero();
  operand.zero();
  const CsrView<T> view{rows.rows(),    rows.view().entries, rows.offsets.data(),
                        columns.data(), rows.values.data(),  nullptr};
  const RowSchedule schedule(device, view.lines(), kLanesPerRow);
  for_each_row(device, schedule.over(view), RowNorms<T>{operand.data(), norms.data()});
  return norms;
}

#define STRAKE_INSTANTIATE(T)                                                                     \
  template GlobalRows<T> with_global_columns(Device&, const CsrView<T>&, Index, GlobalColumnMap); \
  template GlobalRows<T> joined(Device&, const SplitRows<T>&, Count);                             \
  template GlobalRows<T> interleaved(Device&, GlobalRows<T>, GlobalRows<T>);                      \
  template GlobalRows<T> filtered(Device&, const GlobalRows<T>&, const EntryFilter&);             \
  template GlobalRows<T> identity_rows(Device&, Count, Index);                                    \
  template Sums<ScaledSquares::kSums> difference_squares(Device&, const GlobalRows<T>&,           \
                                                         const GlobalRows<T>&);                   \
  template Buffer<double> row_norms(Device&, const GlobalRows<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
