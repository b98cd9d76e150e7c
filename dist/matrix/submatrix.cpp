#include "dist/matrix/submatrix.hpp"

#include "core/formats/ordering.hpp"
#include "kernels/sparse/rearranging.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// An array of `size` numbers, in which listed[k] has the number first + k and the rest have −1.
/// Only indices below `own` may be listed.
template <class Number>
Buffer<Number> number_listed(Device& device, std::span<const Index> listed, Number first, Index own,
                             Index size) {
  std::vector<Number> numbers(size, -1);
  for (const Index index : listed) {
    if (index < 0 || index >= own || numbers[index] >= 0) {
      fail(ErrorCode::invalid_argument,
           "the index {} of a submatrix is repeated, or is not among the rank's {}", index, own);
    }
    numbers[index] = first++;
  }
  return Buffer<Number>::from_host(device, numbers);
}

}  // namespace

Csr<Index> select_entries(Device& device, const NodeLayout& source, const Index* row_map,
                          const Index* column_map, Index rows) {
  Buffer<Index> new_rows(device, source.entries);
  Buffer<Index> new_columns(device, source.entries);
  for_each_entry(
      device, source.lines(),
      MapEntries{source.columns, row_map, column_map, new_rows.data(), new_columns.data()});
  TaggedRows tagged =
      tag_coordinates(device, source.entries, new_rows.data(), new_columns.data(), rows, 0);
  new_rows = {};
  new_columns = {};
  return gather_in_order<Index>(device, std::move(tagged), nullptr);
}

template <class T>
Submatrix<T>::Submatrix(const DistMatrix<T>& a, std::span<const Index> rows,
                        std::span<const Index> columns)
    : source_(a), pattern_(select(rows, columns)), result_(pattern_) {
  update();
}

template <class T>
NodePattern Submatrix<T>::select(std::span<const Index> rows, std::span<const Index> columns) {
  const NodePattern& source = source_.pattern();
  const Halo& old_halo = source.columns;
  Device& device = source.device();
  HostCommunicator& comm = source.runtime().comm();
  Partition row_owners = Partition::from_sizes(comm.gather_all(Count{std::ssize(rows)}));
  Partition column_owners = Partition::from_sizes(comm.gather_all(Count{std::ssize(columns)}));

  // The owners give their columns new global numbers, and the halo exchange tells the other ranks.
  Numbering numbering{column_owners.first(comm.rank()), static_cast<Index>(columns.size()), nullptr,
                      0};
  Buffer<Count> global_columns =
      number_listed(device, columns, numbering.first, old_halo.own(), old_halo.size());
  old_halo.fill(global_columns.data());
  const Buffer<Count> ghosts = foreign_among(device, numbering, global_columns);
  numbering.ghosts = ghosts.data();
  numbering.ghost_count = static_cast<Index>(ghosts.size());
  Buffer<Index> column_map(device, global_columns.size());
  for_each(device, column_map.size(),
           NumberLocally{numbering, global_columns.data(), column_map.data()});

  const Buffer<Index> row_map =
      number_listed(device, rows, Index{0}, source.layout.rows, source.layout.rows);
  Csr<Index> selected = select_entries(device, source.layout, row_map.data(), column_map.data(),
                                       static_cast<Index>(rows.size()));
  origins_ = std::move(selected.values);
  Halo halo =
      halo_of_used_ghosts(source.runtime(), std::move(column_owners), numbering, selected.columns);
  return NodePattern::owning(std::move(row_owners), std::move(halo), std::move(selected.offsets),
                             std::move(selected.columns));
}

template <class T>
void Submatrix<T>::update() {
  using W = Wide<T>;
  const MaybeOwned<W> source = source_.values(Remainders::kept);
  Buffer<W> values = pattern_.value_storage<W>();
  for_each(pattern_.device(), values.size(),
           Gather<W>{origins_.data(), source.data, values.data()});
  result_.assign(values.data(), Remainders::kept);
}

#define STRAKE_INSTANTIATE(T) template class Submatrix<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
