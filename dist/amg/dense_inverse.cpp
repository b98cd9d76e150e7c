#include "dist/amg/dense_inverse.hpp"

#include "kernels/amg/coarsest.hpp"

namespace strake::detail {
namespace {

/// A dense pattern with the rows of the level.
NodePattern full_pattern(const NodePattern& level) {
  Device& device = level.device();
  const Numbering own = level.columns.numbering();
  const auto nodes = static_cast<Index>(own.own > 0 ? level.rows.total() : 0);
  std::vector<Count> ghosts;
  for (Count node = 0; node < nodes; ++node) {
    if (own.is_foreign(node)) ghosts.push_back(node);
  }
  Buffer<Index> offsets(device, own.own + 1);
  Buffer<Index> columns(device, Count{own.own} * nodes);
  for_each(device, columns.size() + 1,
           ListFullRows{std::max(nodes, 1), own.own * nodes, offsets.data(), columns.data()});
  Halo halo(level.runtime(), level.rows, Buffer<Count>::from_host(device, ghosts));
  return NodePattern::owning(level.rows, std::move(halo), std::move(offsets), std::move(columns),
                             level.layout.height, level.layout.width);
}

}  // namespace

DenseInverse::DenseInverse(const NodePattern& level)
    : pattern_(full_pattern(level)), whole_(level, pattern_.columns) {}

template <class W>
auto DenseInverse::values(const ScaledLevel<W>& level) const -> Values<W> {
  Device& device = pattern_.device();
  const Halo& halo = pattern_.columns;
  const int size = pattern_.layout.width;
  const Index order = halo.size() * size;
  const GhostRows::Values<W> sparse = whole_.fetch(level.values.data);
  const MaybeOwned<double> scales = halo.extend(level.scales.data(), size);
  const MaybeOwned<double> masses = halo.extend(level.masses.data(), size);

  Buffer<W> dense(device, Count{order} * order);
  Buffer<W> next(device, dense.size());
  Buffer<Index> null_pivots(device, 1);
  dense.zero();
  null_pivots.zero();
  for_each_group(device, halo.size(), {kWarpSize},
                 ScatterDensely<W>{whole_.layout(), sparse.all, halo.numbering(), whole_.columns(),
                                   scales.data, order, dense.data()});
  Buffer<double> noise(device, order);
  for_each(device, order,
           EstimateNoise{order, halo.numbering(), size, scales.data, masses.data, noise.data()});
  Buffer<PivotPlaces> places(device, order);
  Buffer<PivotPlaces> next_places(device, order);
  places.fill_bytes(0xff);
  // On a GPU each row has a warp. On the CPU one group takes all rows, and finds the pivot once.
  const Index rows_per_group = device.backend() == Backend::cpu ? std::max(order, 1) : 1;
  for (Index step = 0; step < order; ++step) {
    for_each_group(
        device, order / rows_per_group, {kWarpSize},
        EliminateDensely<W>{order, rows_per_group, noise.data(), dense.data(), places.data(),
                            next.data(), next_places.data(), null_pivots.data()});
    std::swap(dense, next);
    std::swap(places, next_places);
  }
  Buffer<W> rows = pattern_.value_storage<W>();
  for_each(
      device, rows.size(),
      TakeDenseRows<W>{halo.numbering(), size, order, dense.data(), places.data(), rows.data()});
  return {std::move(rows), pattern_.runtime().comm().max(Count{null_pivots.to_host().front()})};
}

#define STRAKE_INSTANTIATE(W) \
  template DenseInverse::Values<W> DenseInverse::values(const ScaledLevel<W>&) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
