#include "dist/matrix/adjoint.hpp"

#include "dist/matrix/global_rows.hpp"
#include "kernels/formats/lists.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/transposing.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/searching.hpp"

namespace strake::detail {
namespace {

/// For each rank, the rows here that have an entry in its columns; see Halo::offered.
Buffer<Count> rows_for_owners(const NodePattern& source) {
  Device& device = source.device();
  const Halo& halo = source.columns;
  if (halo.ghosts().size() == 0) return {};
  const auto starts = Buffer<Count>::from_host(device, halo.owners().starts());
  const Index rows = source.layout.rows;
  Buffer<Index> offsets(device, rows + 1);
  ListCrossings list{source.layout,         halo.numbering(), starts.data(),
                     halo.owners().ranks(), offsets.data(),   nullptr};
  for_each(device, rows, list);
  Buffer<Count> crossings(device, counts_to_offsets(device, offsets));
  list.crossings = crossings.data();
  for_each(device, rows, list);
  Buffer<Index> places(device, crossings.size());
  return sorted_distinct(device, crossings, places.data());
}

}  // namespace

SparseAdjoint::SparseAdjoint(const NodePattern& source)
    : SparseAdjoint(source, Halo::offered(source.runtime(), source.rows, rows_for_owners(source))) {
}

SparseAdjoint::SparseAdjoint(const NodePattern& source, Halo columns)
    : source_(source, columns), pattern_(sort_entries(source, std::move(columns))) {}

NodePattern SparseAdjoint::sort_entries(const NodePattern& source, Halo columns) {
  Device& device = source.device();
  const NodeLayout& all = source_.layout();
  const Numbering numbering = source_.columns();
  // Entries in ghost columns sort to the end, where they are ignored.
  auto keys = Buffer<Index>::copy_of(device, all.columns, all.entries);
  origins_ = sort_keys(device, keys, numbering.size());
  Buffer<Index> offsets(device, numbering.own + 1);
  for_each(device, offsets.size(), FindStarts<Index>{keys.data(), all.entries, 1, offsets.data()});

  Buffer<Index>& rows = keys;
  for_each_entry(device, all.lines(), ExpandRows{all.offsets, rows.data(), nullptr});
  Buffer<Index> indices(device, offsets.to_host(numbering.own, 1).front());
  for_each(device, indices.size(), Gather<Index>{origins_.data(), rows.data(), indices.data()});
  return NodePattern::owning(source.columns.owners(), std::move(columns), std::move(offsets),
                             std::move(indices), all.width, all.height);
}

template <class W>
Buffer<W> SparseAdjoint::values(const W* source, bool conjugates) const {
  const GhostRows::Values<W> source_values = source_.fetch(source);
  Buffer<W> values = pattern_.value_storage<W>();
  pattern_.each_row(GatherAdjoint<W>{pattern_.layout, origins_.data(), source_.layout(),
                                     source_values.all, conjugates, values.data()});
  return values;
}

template <class T>
AdjointMatrix<T>::AdjointMatrix(const DistMatrix<T>& a)
    : source_(a), plan_(source_.pattern()), result_(plan_.pattern()) {
  update();
}

template <class T>
void AdjointMatrix<T>::update() {
  result_.assign(plan_.values(source_.values(Remainders::kept).data).data(), Remainders::kept);
}

template <class T>
GlobalRows<T> transposed_rows(const DistMatrix<T>& a, bool conjugates) {
  // The plan is freed before the rows are joined, which lowers the peak of memory.
  const auto transposed = [&] {
    const NodeRows<T> source(a);
    const SparseAdjoint plan(source.pattern());
    ResultMatrix<T> result(plan.pattern());
    result.assign(plan.values(source.values(Remainders::dropped).data, conjugates).data(),
                  Remainders::dropped);
    return std::move(result.matrix);
  };
  return rows_of(transposed());
}

#define STRAKE_INSTANTIATE_WIDE(W) template Buffer<W> SparseAdjoint::values(const W*, bool) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE_WIDE)
#define STRAKE_INSTANTIATE(T)      \
  template class AdjointMatrix<T>; \
  template GlobalRows<T> transposed_rows(const DistMatrix<T>&, bool);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
