#include "dist/amg/finest_level.hpp"

#include "core/formats/blocks.hpp"

namespace strake::detail {
namespace {

/// A node that a boundary cuts counts once on each side.
Partition nodes_of(const Partition& rows, int node_size) {
  std::vector<Count> sizes(rows.ranks());
  for (int rank = 0; rank < rows.ranks(); ++rank) {
    if (rows.size(rank) > 0)
      sizes[rank] = ceil_div(rows.end(rank), node_size) - rows.first(rank) / node_size;
  }
  return Partition::from_sizes(sizes);
}

}  // namespace

template <class T>
FinestLevel<T>::FinestLevel(const DistMatrix<T>& matrix, int node_size)
    : matrix_(matrix), node_size_(node_size), pattern_(find_pattern()) {}

template <class T>
Halo FinestLevel<T>::number_ghosts(Partition nodes) {
  const Partition& rows = matrix_.rows;
  std::vector<Count> ghosts;
  std::vector<Index> columns;
  for (const Count column : matrix_.split.halo_columns.to_host()) {
    const int owner = rows.owner(column);
    const Count node = nodes.first(owner) + column / node_size_ - rows.first(owner) / node_size_;
    if (ghosts.empty() || ghosts.back() != node) ghosts.push_back(node);
    columns.push_back(
        to_index(padding_.padded_rows + (std::ssize(ghosts) - 1) * node_size_ + column % node_size_,
                 "rows and ghosts"));
  }
  Device& device = matrix_.runtime.device();
  ghost_columns_ = Buffer<Index>::from_host(device, columns);
  return {matrix_.runtime, std::move(nodes), Buffer<Count>::from_host(device, ghosts)};
}

template <class T>
NodePattern FinestLevel<T>::find_pattern() {
  const Partition nodes = nodes_of(matrix_.rows, node_size_);
  const auto rows = static_cast<Index>(matrix_.local_rows());
  padding_ = {rows > 0 ? static_cast<Index>(matrix_.first_row() % node_size_) : 0, rows,
              static_cast<Index>(nodes.size(matrix_.rank()) * node_size_)};
  Halo halo = number_ghosts(nodes);
  ScalarRows scalars = scalar_rows();
  if (node_size_ == 1) {
    return {nodes, std::move(halo), NodeLayout{scalars.view.pattern(), scalars.view.entries},
            std::move(scalars.room.offsets), std::move(scalars.room.columns)};
  }
  Csr<Index> blocks = block_pattern(matrix_.runtime.device(),
                                    {scalars.view.pattern(), {node_size_, node_size_, false}, 0},
                                    scalars.view.entries);
  return NodePattern::owning(nodes, std::move(halo), std::move(blocks.offsets),
                             std::move(blocks.columns), node_size_, node_size_);
}

template <class T>
auto FinestLevel<T>::scalar_rows() const -> ScalarRows {
  const SplitRows<T>& split = matrix_.split;
  if constexpr (!kIsSingle<T>) {
    if (split.halo.entries() == 0 && padding_.padded_rows == padding_.rows)
      return {{}, split.local.view()};
  }
  Device& device = matrix_.runtime.device();
  const Index entries = to_index(split.entries(), "entries");
  Csr<Wide<T>> joined{{device, padding_.padded_rows + 1}, {device, entries}, {device, entries}, {}};
  for_each_group(
      device, padding_.padded_rows + 1, GroupShape::sharing(entries, padding_.rows, 4),
      JoinBlocks<T>{padding_, split.local.view(), split.halo.view(), ghost_columns_.data(),
                    joined.offsets.data(), joined.columns.data(), joined.values.data()});
  const CsrView<Wide<T>> view = joined.view();
  return {std::move(joined), view};
}

template <class T>
Held<Wide<T>> FinestLevel<T>::values() const {
  using W = Wide<T>;
  ScalarRows scalars = scalar_rows();
  if (scalars.view.entries == pattern_.layout.value_count()) {
    return scalars.room.entries() > 0 ? Held<W>(std::move(scalars.room.values))
                                      : Held<W>(scalars.view.values);
  }
  Buffer<W> filled = pattern_.value_room<W>();
  filled.zero();
  for_each_group(pattern_.device(), scalars.view.rows, lanes_for_rows(pattern_.layout),
                 ScatterIntoNodes<W>{scalars.view, pattern_.layout, filled.data()});
  return Held<W>(std::move(filled));
}

template <class T>
Buffer<Wide<T>> FinestLevel<T>::modes(const T* given, int count) const {
  Buffer<Wide<T>> arranged(pattern_.device(), Count{padding_.padded_rows} * count);
  for_each(pattern_.device(), arranged.size(),
           ArrangeModes<T>{padding_, count, given, arranged.data()});
  return arranged;
}

#define STRAKE_INSTANTIATE(T) template class FinestLevel<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
