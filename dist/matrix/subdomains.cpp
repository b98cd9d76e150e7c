#include "dist/matrix/subdomains.hpp"

#include <algorithm>
#include <numeric>

#include "core/formats/assembly.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/matrix/halo_plan.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"
#include "kernels/primitives.hpp"

namespace strake::detail {
namespace {

template <class T>
std::vector<Entry<T>> entries_of(Device& device, const GlobalRows<T>& own, Count first_row,
                                 const std::vector<Index>& rows) {
  if (rows.empty()) return {};
  const auto taken = Buffer<Index>::from_host(device, rows);
  GlobalRows<T> copy{{device, taken.size() + 1}, {}, {}, {}};
  for_each(device, taken.size(),
           MeasureTakenRows{own.offsets.data(), taken.data(), copy.offsets.data()});
  copy.columns = {device, counts_to_offsets(device, copy.offsets)};
  copy.values = {device, copy.columns.size()};
  for_each_entry(device, copy.view().lines(),
                 CopyTakenRows<T>{own.view(), taken.data(), copy.offsets.data(),
                                  copy.columns.data(), copy.values.data()});
  const std::vector<Index> offsets = copy.offsets.to_host();
  const std::vector<Count> columns = copy.columns.to_host();
  const std::vector<T> values = copy.values.to_host();
  std::vector<Entry<T>> entries;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    for (Index e = offsets[r]; e < offsets[r + 1]; ++e)
      entries.push_back({first_row + rows[r], columns[e], values[e]});
  }
  return entries;
}

/// Fills `ghosts` layer by layer, and returns their entries by row and then by column.
template <class T>
std::vector<Entry<T>> borrow_rows(const DistMatrix<T>& a, const GlobalRows<T>& own, int overlap,
                                  std::vector<Count>& ghosts) {
  HostCommunicator& comm = a.runtime.comm();
  std::vector<Entry<T>> borrowed;
  std::vector<Count> layer = a.split.halo_columns.to_host();
  for (int depth = 0; depth < overlap && comm.any(!layer.empty()); ++depth) {
    EntryPieces<T> lent;
    for (const std::vector<Index>& rows : comm.all_to_all(halo_requests(layer, a.rows)))
      lent.push_back(entries_of(a.runtime.device(), own, a.first_row(), rows));
    const auto added = ghosts.insert(ghosts.end(), layer.begin(), layer.end());
    std::inplace_merge(ghosts.begin(), added, ghosts.end());
    layer.clear();
    for (const std::vector<Entry<T>>& piece : comm.all_to_all(std::move(lent))) {
      borrowed.insert(borrowed.end(), piece.begin(), piece.end());
      for (const Entry<T>& entry : piece) {
        if (a.rows.owner(entry.column) != a.rank() &&
            !std::binary_search(ghosts.begin(), ghosts.end(), entry.column))
          layer.push_back(entry.column);
      }
    }
    std::sort(layer.begin(), layer.end());
    layer.erase(std::unique(layer.begin(), layer.end()), layer.end());
  }
  std::erase_if(borrowed, [&](const Entry<T>& entry) {
    return std::binary_search(layer.begin(), layer.end(), entry.column);
  });
  std::stable_sort(borrowed.begin(), borrowed.end(),
                   [](const Entry<T>& one, const Entry<T>& other) { return one.row < other.row; });
  return borrowed;
}

/// Puts the rank's own rows between the borrowed ones.
template <class T>
Csr<T> extended_matrix(Device& device, const Subdomain<T>& subdomain, const GlobalRows<T>& own,
                       const std::vector<Entry<T>>& borrowed) {
  const Extent extent = subdomain.extent;
  const std::vector<Count>& ghosts = subdomain.ghosts;
  std::vector<Index> offsets(ghosts.size() + 1);
  std::vector<Count> columns;
  std::vector<T> values;
  const Index entries = to_index(own.entries() + std::ssize(borrowed), "entries with the overlap");
  for (const Entry<T>& entry : borrowed) {
    ++offsets[std::lower_bound(ghosts.begin(), ghosts.end(), entry.row) - ghosts.begin() + 1];
    columns.push_back(entry.column);
    values.push_back(entry.value);
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const GlobalRows<T> lent{Buffer<Index>::from_host(device, offsets),
                           Buffer<Count>::from_host(device, columns),
                           Buffer<T>::from_host(device, values),
                           {}};
  const auto names = Buffer<Count>::from_host(device, ghosts);

  Csr<T> whole{{device, extent.size() + 1}, {device, entries}, {device, entries}, {}};
  Index row = 0;
  Index entry = 0;
  const auto append = [&](const GlobalRows<T>& part, Index first_row, Index rows, Index first_entry,
                          Index count) {
    for_each(device, rows + 1,
             ShiftOffsets{part.offsets.data() + first_row, entry - first_entry,
                          whole.offsets.data() + row});
    for_each(device, count,
             RenumberIntoExtent{extent, subdomain.first_row, names.data(),
                                part.columns.data() + first_entry, whole.columns.data() + entry});
    device.copy(whole.values.data() + entry, part.values.data() + first_entry, count * sizeof(T),
                Stream::main);
    row += rows;
    entry += count;
  };
  const Index split = offsets[extent.ghosts_before];
  append(lent, 0, extent.ghosts_before, 0, split);
  append(own, 0, extent.own, 0, own.view().entries);
  append(lent, extent.ghosts_before, extent.ghosts - extent.ghosts_before, split,
         offsets.back() - split);
  return whole;
}

}  // namespace

template <class T>
Subdomain<T> subdomain_of(const DistMatrix<T>& a, int overlap) {
  Device& device = a.runtime.device();
  HostCommunicator& comm = a.runtime.comm();
  const Index rows = a.split.local.rows();
  Subdomain<T> subdomain{{0, rows, 0}, a.first_row(), {}, a.split.local.view(), {}, {}, {}};
  if (overlap == 0 || comm.size() == 1) return subdomain;

  const GlobalRows<T> own = rows_of(a);
  std::vector<Count>& ghosts = subdomain.ghosts;
  const std::vector<Entry<T>> borrowed = borrow_rows(a, own, overlap, ghosts);
  const Requests asked = halo_requests(ghosts, a.rows);
  HaloPlan plan(asked, comm.all_to_all(asked));
  subdomain.routes = std::move(plan.routes);
  subdomain.sent_elements = Buffer<Index>::from_host(device, plan.sent_elements);
  if (ghosts.empty()) return subdomain;

  const auto before =
      std::lower_bound(ghosts.begin(), ghosts.end(), a.first_row()) - ghosts.begin();
  subdomain.extent = {static_cast<Index>(before), rows,
                      to_index(rows + std::ssize(ghosts), "rows with the overlap") - rows};
  subdomain.extended = extended_matrix(device, subdomain, own, borrowed);
  subdomain.matrix = subdomain.extended.view();
  return subdomain;
}

#define STRAKE_INSTANTIATE(T) template Subdomain<T> subdomain_of(const DistMatrix<T>&, int);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
