#include "dist/matrix/subdomain.hpp"

#include <algorithm>

#include "core/formats/ordering.hpp"
#include "kernels/sparse/rearranging.hpp"

namespace strake::detail {
namespace {

/// Renumbers the rows and columns of a scalar pattern by two device arrays, in which a negative
/// number drops the row or column. The result has `rows` rows with ascending columns, and each of
/// its values is the entry of `source` that it came from.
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

}  // namespace

template <class T>
Subdomain<T>::Subdomain(const DistMatrix<T>& a, int overlap)
    : a_(a), halo_(a.runtime, a.rows, Buffer<Count>()), extent_{0, a.split.local.rows(), 0} {
  if (overlap == 0 || a.runtime.comm().size() == 1) return;
  NodeRows<T> own_rows(a);
  GhostRows all_rows = add_layers(own_rows.pattern(), overlap);
  adopt(std::move(own_rows), std::move(all_rows));
}

template <class T>
Subdomain<T>::Subdomain(const DistMatrix<T>& a, const std::vector<Count>& ghosts)
    : a_(a),
      halo_(a.runtime, a.rows, Buffer<Count>::from_host(a.runtime.device(), ghosts)),
      extent_{0, a.split.local.rows(), 0} {
  if (a.runtime.comm().size() == 1) return;
  NodeRows<T> own_rows(a);
  GhostRows all_rows(own_rows.pattern(), halo_);
  adopt(std::move(own_rows), std::move(all_rows));
}

template <class T>
void Subdomain<T>::adopt(NodeRows<T> own_rows, GhostRows all_rows) {
  ghosts_ = halo_.ghosts().to_host();
  if (!ghosts_.empty()) find_pattern(all_rows);
  overlap_.emplace(Overlap{std::move(own_rows), std::move(all_rows)});
  update();
}

template <class T>
GhostRows Subdomain<T>::add_layers(const NodePattern& own_rows, int overlap) {
  Numbering reached = own_rows.columns.numbering();
  const auto copy_ghosts = [&] {
    return Buffer<Count>::copy_of(own_rows.device(), reached.ghosts, reached.ghost_count);
  };
  Buffer<Count> ghosts = copy_ghosts();
  for (int layers = 1;; ++layers) {
    halo_ = Halo(a_.runtime, a_.rows, std::move(ghosts));
    GhostRows rows(own_rows, halo_);
    reached = rows.columns();
    if (layers == overlap || !a_.runtime.comm().any(reached.size() > halo_.size())) return rows;
    ghosts = copy_ghosts();
  }
}

template <class T>
void Subdomain<T>::find_pattern(const GhostRows& rows) {
  Device& device = a_.runtime.device();
  const auto before = std::ranges::lower_bound(ghosts_, a_.first_row()) - ghosts_.begin();
  extent_.ghosts_before = static_cast<Index>(before);
  extent_.ghosts =
      to_index(extent_.own + std::ssize(ghosts_), "rows with the overlap") - extent_.own;

  const auto places_of = [&](const Numbering& nodes) {
    Buffer<Index> places(device, nodes.size());
    for_each(device, places.size(),
             PlaceInSubdomain{nodes, extent_, halo_.ghosts().data(), places.data()});
    return places;
  };
  Csr<Index> selected = select_entries(device, rows.layout(), places_of(halo_.numbering()).data(),
                                       places_of(rows.columns()).data(), extent_.size());
  origins_ = std::move(selected.values);
  extended_ = {
      std::move(selected.offsets), std::move(selected.columns), {device, origins_.size()}, {}};
}

template <class T>
void Subdomain<T>::update() {
  if (!overlap_) return;
  const MaybeOwned<Wide<T>> own = overlap_->own_rows.values(Remainders::dropped);
  const GhostRows::Values<Wide<T>> values = overlap_->all_rows.fetch(own.data);
  for_each(a_.runtime.device(), origins_.size(),
           GatherJoined<T>{origins_.data(), values.all, extended_.values.data()});
}

template <class T>
Count Subdomain<T>::global_row(Index row) const {
  if (row < extent_.ghosts_before) return ghosts_[row];
  const Index own = row - extent_.ghosts_before;
  return own < extent_.own ? a_.first_row() + own : ghosts_[row - extent_.own];
}

#define STRAKE_INSTANTIATE(T) template class Subdomain<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
