#include "dist/matrix/node_rows.hpp"

#include "core/formats/blocks.hpp"

namespace strake::detail {
namespace {

/// A node that a boundary between ranks cuts counts once on each side.
Partition nodes_of(const Partition& rows, int node_size) {
  if (node_size == 1) return rows;
  std::vector<Count> sizes(rows.ranks());
  for (int rank = 0; rank < rows.ranks(); ++rank) {
    if (rows.size(rank) > 0)
      sizes[rank] = ceil_div(rows.end(rank), node_size) - rows.first(rank) / node_size;
  }
  return Partition::from_sizes(sizes);
}

}  // namespace

template <class T>
NodeRows<T>::NodeRows(const DistMatrix<T>& matrix, int node_size)
    : matrix_(matrix), node_size_(node_size), pattern_(find_pattern()) {}

template <class T>
Halo NodeRows<T>::number_ghosts() {
  if (node_size_ == 1) {
    to_index(matrix_.local_columns() + matrix_.split.halo_columns.size(), "rows and ghosts");
    return matrix_.halo.copy();
  }
  const Partition& owners = matrix_.columns;
  Partition nodes = nodes_of(owners, node_size_);
  std::vector<Count> ghosts;
  std::vector<Index> columns;
  for (const Count column : matrix_.split.halo_columns.to_host()) {
    const int owner = owners.owner(column);
    const Count node = nodes.first(owner) + column / node_size_ - owners.first(owner) / node_size_;
    if (ghosts.empty() || ghosts.back() != node) ghosts.push_back(node);
    const Count local_node = nodes.size(matrix_.rank()) + std::ssize(ghosts) - 1;
    columns.push_back(to_index(local_node * node_size_ + column % node_size_, "rows and ghosts"));
  }
  Device& device = matrix_.runtime.device();
  ghost_columns_ = Buffer<Index>::from_host(device, columns);
  return {matrix_.runtime, std::move(nodes), Buffer<Count>::from_host(device, ghosts)};
}

template <class T>
NodePattern NodeRows<T>::find_pattern() {
  const Partition nodes = nodes_of(matrix_.rows, node_size_);
  const auto rows = static_cast<Index>(matrix_.local_rows());
  padding_ = {.before = rows > 0 ? static_cast<Index>(matrix_.first_row() % node_size_) : 0,
              .rows = rows,
              .padded_rows = static_cast<Index>(nodes.size(matrix_.rank()) * node_size_)};
  Halo halo = number_ghosts();
  ScalarRows scalars = scalar_rows(true, {});
  if (node_size_ == 1) {
    return {nodes,
            std::move(halo),
            NodeLayout{scalars.view.pattern(), scalars.view.entries},
            std::move(scalars.storage.offsets),
            std::move(scalars.storage.columns),
            &matrix_.local_patterns};
  }
  Device& device = matrix_.runtime.device();
  const BlockGrid grid{scalars.view.pattern(), {node_size_, node_size_, false}, 0};
  if (matrix_.split.halo.entries() == 0 && padding_.padded_rows == rows) {
    local_blocks_ = block_pattern(device, grid, scalars.view.entries, &matrix_.local_patterns);
    const NodeLayout layout = NodePattern::layout_of(local_blocks_->offsets, local_blocks_->columns,
                                                     node_size_, node_size_);
    return {nodes, std::move(halo), layout, {}, {}};
  }
  Csr<Index> blocks = block_pattern(device, grid, scalars.view.entries);
  return NodePattern::owning(nodes, std::move(halo), std::move(blocks.offsets),
                             std::move(blocks.columns), node_size_, node_size_);
}

template <class T>
auto NodeRows<T>::scalar_rows(bool with_columns, std::optional<Remainders> remainders) const
    -> ScalarRows {
  const SplitRows<T>& split = matrix_.split;
  if constexpr (!kIsSingle<T>) {
    if (split.halo.entries() == 0 && padding_.padded_rows == padding_.rows)
      return {{}, split.local.view()};
  }
  Device& device = matrix_.runtime.device();
  const Index entries = to_index(split.entries(), "entries");
  const bool is_kept = remainders == Remainders::kept;
  Csr<Wide<T>> joined{{device, padding_.padded_rows + 1},
                      {device, with_columns ? entries : 0},
                      {device, remainders ? entries : 0},
                      {}};
  for_each(device, padding_.padded_rows + 1,
           JoinOffsets{padding_, split.local.offsets.data(), split.halo.view().pattern(),
                       split.halo.row_ids.data(), joined.offsets.data()});
  const auto join = [&](const Csr<T>& block, const Buffer<T>& rest, bool is_local) {
    for_each_entry(
        device, block.view().lines(),
        JoinBlock<T>{block.view(), is_kept ? rest.data() : nullptr, is_local,
                     is_local ? nullptr : ghost_columns_.data(),
                     is_local ? padding_.before : static_cast<Index>(matrix_.local_columns()),
                     padding_.before, joined.offsets.data(), joined.columns.data(),
                     joined.values.data()});
  };
  join(split.local, matrix_.local_remainders, true);
  join(split.halo, matrix_.halo_remainders, false);
  CsrView<Wide<T>> view = joined.view();
  view.entries = entries;
  return {std::move(joined), view};
}

template <class T>
MaybeOwned<Wide<T>> NodeRows<T>::values(Remainders remainders) const {
  using W = Wide<T>;
  const bool are_blocks_full = matrix_.split.entries() == pattern_.layout.value_count();
  ScalarRows scalars = scalar_rows(!are_blocks_full, remainders);
  if (are_blocks_full) {
    return scalars.storage.values.size() > 0 ? MaybeOwned<W>(std::move(scalars.storage.values))
                                             : MaybeOwned<W>(scalars.view.values);
  }
  Buffer<W> filled = pattern_.value_storage<W>();
  filled.zero();
  for_each_group(pattern_.device(), scalars.view.rows, lanes_for_rows(pattern_.layout),
                 ScatterIntoNodes<W>{scalars.view, pattern_.layout, filled.data()});
  return MaybeOwned<W>(std::move(filled));
}

#define STRAKE_INSTANTIATE(T) template class NodeRows<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
