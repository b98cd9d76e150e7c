#include "dist/amg/adjoint.hpp"

#include "kernels/amg/transposing.hpp"
#include "kernels/formats/lists.hpp"
#include "kernels/primitives.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/searching.hpp"

namespace strake::detail {
namespace {

/// For each rank, the rows here that have an entry in its columns.
Requests rows_for_owners(const NodePattern& source) {
  Device& device = source.device();
  const Halo& halo = source.columns;
  Requests offered(halo.nodes().ranks());
  if (halo.ghosts().size() == 0) return offered;
  std::vector<Index> owners;
  for (const Message& message : halo.routes().receives)
    owners.insert(owners.end(), message.count, message.rank);
  const auto device_owners = Buffer<Index>::from_host(device, owners);

  const Index rows = source.layout.rows;
  Buffer<Index> offsets(device, rows + 1);
  ListCrossings list{source.layout, halo.own(), device_owners.data(), offsets.data(), nullptr};
  for_each(device, rows, list);
  Buffer<Count> crossings(device, counts_to_offsets(device, offsets));
  list.crossings = crossings.data();
  for_each(device, rows, list);
  Buffer<Index> places(device, crossings.size());
  for (const Count crossing : sorted_distinct(device, crossings, places.data()).to_host())
    offered[crossing / rows].push_back(static_cast<Index>(crossing % rows));
  return offered;
}

}  // namespace

Adjoint::Adjoint(const NodePattern& source)
    : Adjoint(source, Halo(source.runtime(), source.rows, rows_for_owners(source))) {}

Adjoint::Adjoint(const NodePattern& source, Halo columns)
    : source_(source, columns), pattern_(sort_entries(source, std::move(columns))) {}

NodePattern Adjoint::sort_entries(const NodePattern& source, Halo columns) {
  Device& device = source.device();
  const NodeLayout& all = source_.layout();
  const Numbering numbering = source_.columns();
  // Entries in ghost columns sort to the end, and are left there.
  auto keys = Buffer<Index>::copy_of(device, all.columns, all.entries);
  origins_ = sort_keys(device, keys, numbering.own + numbering.ghost_count);
  Buffer<Index> offsets(device, numbering.own + 1);
  for_each(device, offsets.size(), FindStarts<Index>{keys.data(), all.entries, 1, offsets.data()});

  Buffer<Index>& rows = keys;
  for_each_entry(device, Offsets<>{all.offsets, all.rows, all.entries},
                 ExpandRows{all.offsets, rows.data(), nullptr});
  Buffer<Index> indices(device, offsets.to_host(numbering.own, 1).front());
  for_each(device, indices.size(), Gather<Index>{origins_.data(), rows.data(), indices.data()});
  return NodePattern::owning(source.columns.nodes(), std::move(columns), std::move(offsets),
                             std::move(indices), all.width, all.height);
}

template <class W>
Buffer<W> Adjoint::values(const W* source) const {
  const BorrowedRows::Values<W> source_values = source_.fetch(source);
  Buffer<W> values = pattern_.value_room<W>();
  pattern_.each_row(GatherAdjoint<W>{pattern_.layout, origins_.data(), source_.layout(),
                                     source_values.all, values.data()});
  return values;
}

#define STRAKE_INSTANTIATE(W) template Buffer<W> Adjoint::values(const W*) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
