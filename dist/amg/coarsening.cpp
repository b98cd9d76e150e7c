#include "dist/amg/coarsening.hpp"

#include <limits>

#include "kernels/amg/interpolation.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

AggregateTerms terms_of(const NodePattern& fine, const Aggregates& aggregates) {
  return {{fine.layout, aggregates.strengths.data()}, aggregates.numbers.data()};
}

constexpr double kBlockDamping = 1.5;

/// Coarse levels bear more, as their largest eigenvalue is further below the rows' sizes.
/// Convection bears less.
template <class W>
double damping_for(const GivenLevel<W>& level) {
  if (!level.is_hermitian) return 1.25;
  return level.is_finest ? 1.5 : 1.75;
}

}  // namespace

Coarsening::Coarsening(const NodePattern& fine, Aggregates aggregates, NodePattern interpolation,
                       Adjoint restriction, SparseProduct image, SparseProduct galerkin)
    : fine_(fine),
      aggregates_(std::move(aggregates)),
      interpolation_(std::move(interpolation)),
      restriction_(std::move(restriction)),
      image_(std::move(image)),
      galerkin_(std::move(galerkin)) {}

std::unique_ptr<Coarsening> Coarsening::plan(const NodePattern& fine, Aggregates aggregates,
                                             int mode_count) {
  const TraceRange range("patterns");
  const Count rows = aggregates.nodes.total() * mode_count;
  if (rows == 0 || 4 * rows > 3 * fine.total_scalar_rows()) return nullptr;
  if (auto smoothed = attempt(fine, aggregates, mode_count)) return smoothed;
  // With every link weak, P has one entry in a row and nothing fills in.
  aggregates.strengths.zero();
  return attempt(fine, aggregates, mode_count);
}

std::unique_ptr<Coarsening> Coarsening::attempt(const NodePattern& fine, Aggregates& aggregates,
                                                int mode_count) {
  Runtime& runtime = fine.runtime();
  const NodeLayout& layout = fine.layout;
  constexpr Count kAlwaysAffordable = 1 << 16;
  const Count affordable =
      std::max(fine.total_values() * ceil_div(mode_count, layout.height), kAlwaysAffordable);

  Numbering& numbering = aggregates.numbering;
  std::optional<ListedColumns> listed =
      distinct_columns(runtime, terms_of(fine, aggregates), layout.rows,
                       numbering.own + numbering.ghost_count, affordable);
  if (!listed) return nullptr;
  // Its halo keeps every aggregate that is named here, so that one numbering serves both.
  Halo halo(runtime, aggregates.nodes,
            Buffer<Count>::copy_of(fine.device(), numbering.ghosts, numbering.ghost_count));
  NodePattern interpolation =
      NodePattern::owning(fine.rows, std::move(halo), std::move(listed->offsets),
                          std::move(listed->columns), layout.height, mode_count);
  Adjoint restriction(interpolation);
  std::optional<SparseProduct> image =
      SparseProduct::plan(fine, interpolation, 4 * affordable, interpolation.layout.offsets);
  if (!image) return nullptr;
  std::optional<SparseProduct> galerkin =
      SparseProduct::plan(restriction.pattern(), image->pattern(), 3 * affordable / 2);
  if (!galerkin) return nullptr;
  return std::make_unique<Coarsening>(fine, std::move(aggregates), std::move(interpolation),
                                      std::move(restriction), std::move(*image),
                                      std::move(*galerkin));
}

template <class W>
Buffer<W> Coarsening::phases(const W* values) const {
  Device& device = fine_.device();
  Buffer<W> known(device, fine_.columns.size());
  Buffer<W> next(device, known.size());
  for_each(device, known.size(), Fill<W>{W(1), known.data()});
  for (int ring = 0; ring < 2; ++ring) {
    for_each(device, fine_.layout.rows,
             FollowPhases<W>{fine_.layout.columns, values, aggregates_.parents.data(), known.data(),
                             next.data()});
    fine_.columns.fill(next.data());
    std::swap(known, next);
  }
  return known;
}

template <class W>
Buffer<W> Coarsening::interpolate(const BalancedLevel<W>& level, const W* values,
                                  double radius) const {
  const AggregateTerms terms = terms_of(fine_, aggregates_);
  Buffer<W> weights = interpolation_.value_room<W>();
  if (level.modes) {
    const Held<W> modes =
        fine_.columns.extend(level.modes->data(), fine_.layout.width * level.mode_count);
    const double damping = (level.is_hermitian ? kBlockDamping : damping_for(level)) / radius;
    const NodeLayout& layout = fine_.layout;
    const auto [shape, capacity] =
        groups_holding<W>(5 * layout.mean_length() / 4,
                          InterpolateBlocks<W>::link_bytes(layout.width, level.mode_count), 0,
                          lanes_for_rows(interpolation_.layout, 1).lanes);
    for_each_group(fine_.device(), layout.rows, shape,
                   InterpolateBlocks<W>{terms, layout, values, modes.data, level.scales.data(),
                                        damping, interpolation_.layout, weights.data(), capacity});
  } else {
    const Buffer<W> turns = level.twists() ? phases(values) : Buffer<W>();
    interpolation_.each_row(InterpolateScalars<W>{terms, values, turns.data(), damping_for(level),
                                                  interpolation_.layout, weights.data()},
                            1);
  }
  return weights;
}

template <class W>
Transfers<W> Coarsening::transfers(const BalancedLevel<W>& level, double radius,
                                   GivenLevel<W>& next) const {
  const TraceRange range("interpolation");
  Device& device = fine_.device();
  const int count = level.mode_count;
  Buffer<W> p = interpolate(level, level.values.data, radius);
  // R is the adjoint of the interpolation for Aᴴ.
  Buffer<W> q =
      level.is_hermitian ? Buffer<W>() : interpolate(level, level.mirrored.data(), radius);
  const W* adjoint_of_r = level.is_hermitian ? p.data() : q.data();
  Buffer<W> r = restriction_.values(adjoint_of_r);

  const NodePattern& r_pattern = restriction();
  const Index nodes = r_pattern.layout.rows;
  next = {{}, level.is_hermitian, false, level.twists(), count, {}, {device, Count{nodes} * count}};
  Buffer<W> grams(device, count > 1 ? Count{nodes} * count * count : 0);
  const Held<double> masses = r_pattern.columns.extend(level.masses.data(), fine_.layout.height);
  r_pattern.each_row(WeighRestriction<W>{r_pattern.layout, r.data(), masses.data, grams.data(),
                                         next.masses.data()});
  if (count == 1) return {std::move(p), std::move(r)};

  r = {};
  for_each(device, nodes, FactorGrams<W>{count, grams.data()});
  const Held<W> factors = interpolation_.columns.extend(grams.data(), count * count);
  for (Buffer<W>* weights : {&p, &q}) {
    if (weights->size() == 0) continue;
    interpolation_.each_row(
        DivideByFactors<W>{interpolation_.layout, factors.data, weights->data()}, 2);
  }
  for_each(device, next.masses.size(), Fill<double>{1, next.masses.data()});
  next.modes = std::move(grams);
  r = restriction_.values(adjoint_of_r);
  return {std::move(p), std::move(r)};
}

template <class W>
Buffer<W> Coarsening::coarse_values(const W* fine, const Transfers<W>& transfers) const {
  const TraceRange range("products");
  const Buffer<W> image = image_.values(fine, transfers.interpolation.data());
  return galerkin_.values(transfers.restriction.data(), image.data());
}

#define STRAKE_INSTANTIATE(W)                                                                  \
  template Transfers<W> Coarsening::transfers(const BalancedLevel<W>&, double, GivenLevel<W>&) \
      const;                                                                                   \
  template Buffer<W> Coarsening::coarse_values(const W*, const Transfers<W>&) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
