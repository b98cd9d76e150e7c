#include "dist/amg/smoothed_aggregation.hpp"

#include "core/formats/balanced.hpp"
#include "dist/amg/aggregation.hpp"
#include "dist/matrix/distinct_columns.hpp"
#include "kernels/amg/prolongator.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

AggregateTerms terms_of(const NodePattern& fine, const Aggregates& aggregates) {
  return {{fine.layout, aggregates.strengths.data()}, aggregates.numbers.data()};
}

/// The ω of the smoothed prolongator, times the bound ρ on the spectral radius of D⁻¹·A. The step
/// multiplies an eigenvector by 1 − ω·λ, so it amplifies none while ω·ρ ≤ 2. Within that limit, a
/// larger value smooths the middle of the spectrum more, and the top of it less.
template <class W>
double damping_for(const ScaledLevel<W>& level) {
  // Complex eigenvalues leave the disc |1 − ω·λ| ≤ 1 at a smaller ω than real ones.
  if (!level.is_hermitian) return 1.25;
  // A scalar level uses the bound ρ = 1, which overestimates more on the coarse levels.
  return level.is_finest || level.modes ? 1.5 : 1.75;
}

template <class W>
class AggregateCoarsening final : public Coarsening<W> {
 public:
  AggregateCoarsening(const NodePattern& fine, Aggregates aggregates,
                      std::unique_ptr<GalerkinProduct> galerkin)
      : fine_(fine), aggregates_(std::move(aggregates)), galerkin_(std::move(galerkin)) {}

  [[nodiscard]] const GalerkinProduct& galerkin() const override { return *galerkin_; }
  [[nodiscard]] bool needs_spectral_radius(const ScaledLevel<W>& level) const override {
    return level.modes.has_value();
  }

  Transfers<W> transfers(const ScaledLevel<W>& level, double radius,
                         UnscaledLevel<W>& next) const override {
    const TraceRange range("interpolation");
    Device& device = fine_.device();
    const int count = level.mode_count;
    Buffer<W> p = smoothed_prolongator(level, level.values.data, radius);
    // R = Qᴴ, where Q is the prolongator for Aᴴ.
    Buffer<W> q;
    if (!level.is_hermitian) q = smoothed_prolongator(level, level.adjoint_values.data(), radius);
    const W* adjoint_of_r = level.is_hermitian ? p.data() : q.data();
    Buffer<W> r = galerkin_->adjoint_values(adjoint_of_r);

    const NodePattern& r_pattern = galerkin_->restriction();
    const Index nodes = r_pattern.layout.rows;
    next = {.is_hermitian = level.is_hermitian,
            .follows_fill = aggregates_.are_all_weak,
            .is_phase_scaled = level.has_phases(),
            .mode_count = count,
            .masses = {device, Count{nodes} * count}};
    Buffer<W> grams(device, count > 1 ? Count{nodes} * count * count : 0);
    const MaybeOwned<double> masses =
        r_pattern.columns.extend(level.masses.data(), fine_.layout.height);
    r_pattern.each_row(WeighRestriction<W>{r_pattern.layout, r.data(), masses.data, grams.data(),
                                           next.masses.data()});
    if (count == 1) return {std::move(p), std::move(r)};

    // Cholesky QR makes each aggregate's columns orthonormal. Its triangular factors are the
    // near-null vectors of the next level.
    r = {};
    for_each(device, nodes, FactorGrams<W>{count, grams.data()});
    const NodePattern& p_pattern = galerkin_->prolongator();
    const MaybeOwned<W> factors = p_pattern.columns.extend(grams.data(), count * count);
    for (Buffer<W>* weights : {&p, &q}) {
      if (weights->size() == 0) continue;
      p_pattern.each_row(DivideByFactors<W>{p_pattern.layout, factors.data, weights->data()}, 2);
    }
    for_each(device, next.masses.size(), Fill<double>{1, next.masses.data()});
    next.modes = std::move(grams);
    r = galerkin_->adjoint_values(adjoint_of_r);
    return {std::move(p), std::move(r)};
  }

 private:
  /// On a phase-scaled level: the phase of each node relative to the root of its aggregate, which
  /// is at most two connections away.
  [[nodiscard]] Buffer<W> relative_phases(const W* values) const {
    Device& device = fine_.device();
    Buffer<W> known(device, fine_.columns.size());
    Buffer<W> next(device, known.size());
    for_each(device, known.size(), Fill<W>{W(1), known.data()});
    for (int distance = 0; distance < 2; ++distance) {
      for_each(device, fine_.layout.rows,
               FollowPhases<W>{fine_.layout.columns, values, aggregates_.parents.data(),
                               known.data(), next.data()});
      fine_.columns.fill(next.data());
      std::swap(known, next);
    }
    return known;
  }

  /// `values` are those of A or of Aᴴ.
  [[nodiscard]] Buffer<W> smoothed_prolongator(const ScaledLevel<W>& level, const W* values,
                                               double radius) const {
    const NodePattern& pattern = galerkin_->prolongator();
    const AggregateTerms terms = terms_of(fine_, aggregates_);
    const double damping = damping_for(level) / radius;
    Buffer<W> weights = pattern.value_storage<W>();
    if (!level.modes) {
      const Buffer<W> phases = level.has_phases() ? relative_phases(values) : Buffer<W>();
      for_each_group(fine_.device(), fine_.layout.rows,
                     lanes_for_graph(fine_.layout, fine_.layout.rows),
                     SmoothScalarProlongator<W>{terms, values, phases.data(), damping,
                                                pattern.layout, weights.data()});
      return weights;
    }
    const NodeLayout& layout = fine_.layout;
    const MaybeOwned<W> modes =
        fine_.columns.extend(level.modes->data(), layout.width * level.mode_count);
    // A row a quarter longer than the mean still fits. Longer ones take several passes.
    const auto [shape, capacity] =
        groups_holding<W>(5 * layout.mean_length() / 4,
                          SmoothBlockProlongator<W>::entry_bytes(layout.width, level.mode_count), 0,
                          lanes_for_rows(pattern.layout, 1).lanes);
    for_each_group(fine_.device(), layout.rows, shape,
                   SmoothBlockProlongator<W>{terms, layout, values, modes.data, level.scales.data(),
                                             damping, pattern.layout, weights.data(), capacity});
    return weights;
  }

  const NodePattern& fine_;
  Aggregates aggregates_;
  std::unique_ptr<GalerkinProduct> galerkin_;
};

ListedColumns truncated_pattern(const NodePattern& fine, const Aggregates& aggregates) {
  Device& device = fine.device();
  const Index rows = fine.layout.rows;
  Buffer<ChosenAggregates> chosen(device, rows);
  ListedColumns listed{{device, rows + 1}, {}};
  for_each_group(device, rows, lanes_for_graph(fine.layout, rows),
                 ChooseAggregates{terms_of(fine, aggregates), aggregates.numbering, chosen.data(),
                                  listed.offsets.data()});
  listed.columns = {device, counts_to_offsets(device, listed.offsets)};
  for_each(device, rows,
           ListChosenAggregates{chosen.data(), listed.offsets.data(), listed.columns.data()});
  return listed;
}

/// Finds the pattern of P and of the products. Returns null if they would be too large.
std::unique_ptr<GalerkinProduct> plan_products(const NodePattern& fine,
                                               const Aggregates& aggregates, int mode_count) {
  Runtime& runtime = fine.runtime();
  const NodeLayout& layout = fine.layout;
  // The budget is the size of the level itself, but fill is harmless on a level this small.
  constexpr Count kLeastBudget = 1 << 16;
  const Count budget =
      std::max(fine.total_values() * ceil_div(mode_count, layout.height), kLeastBudget);

  const Numbering& numbering = aggregates.numbering;
  std::optional<ListedColumns> listed =
      layout.height == 1 && mode_count == 1
          ? truncated_pattern(fine, aggregates)
          : distinct_columns(runtime, terms_of(fine, aggregates),
                             {layout.rows, layout.mean_length(), 1}, numbering.size(), budget);
  if (!listed) return nullptr;
  // P's halo keeps every aggregate that occurs on this rank, so that both share one numbering.
  Halo halo(runtime, aggregates.nodes,
            Buffer<Count>::copy_of(fine.device(), numbering.ghosts, numbering.ghost_count));
  return GalerkinProduct::plan(
      fine,
      NodePattern::owning(fine.rows, std::move(halo), std::move(listed->offsets),
                          std::move(listed->columns), layout.height, mode_count),
      budget);
}

/// Collective. Dense rows below a level that filled in show a graph with hubs. Its coarser levels
/// nearly always fill in too, and finding that out costs several times more than their products.
template <class W>
bool is_likely_to_fill(const NodePattern& fine, const ScaledLevel<W>& level) {
  return level.follows_fill &&
         fine.runtime().comm().any(
             rows_longer_than(fine.device(), fine.layout.lines(), level.longest_row).rows > 0);
}

/// Returns null if the next level would be empty, hardly smaller, or far denser.
template <class W>
std::unique_ptr<GalerkinProduct> plan_level(const NodePattern& fine, const ScaledLevel<W>& level,
                                            Aggregates& aggregates) {
  const TraceRange range("patterns");
  const int mode_count = level.mode_count;
  // With at most 3/4 of the rows kept at each step, all levels have at most 4 times the finest's.
  const Count rows = aggregates.nodes.total() * mode_count;
  if (rows == 0 || 4 * rows > 3 * fine.total_scalar_rows()) return nullptr;
  if (!is_likely_to_fill(fine, level)) {
    if (auto smoothed = plan_products(fine, aggregates, mode_count)) return smoothed;
  }
  // With every connection weak, P has the pattern of T, and the products cannot fill in.
  aggregates.strengths.zero();
  aggregates.are_all_weak = true;
  return plan_products(fine, aggregates, mode_count);
}

template <class W>
class SmoothedAggregation final : public Coarsener<W> {
 public:
  explicit SmoothedAggregation(double threshold) : threshold_(threshold) {}

  [[nodiscard]] std::unique_ptr<Coarsening<W>> plan(const NodePattern& pattern,
                                                    const ScaledLevel<W>& level,
                                                    PhaseTimer& timer) const override {
    const auto attempt = [&](double threshold) -> std::unique_ptr<Coarsening<W>> {
      Aggregates aggregates = aggregate(pattern, level, threshold);
      timer.charge(&PhaseTimer::Seconds::aggregation);
      auto galerkin = plan_level(pattern, level, aggregates);
      timer.charge(&PhaseTimer::Seconds::patterns);
      if (!galerkin) return nullptr;
      return std::make_unique<AggregateCoarsening<W>>(pattern, std::move(aggregates),
                                                      std::move(galerkin));
    };
    auto planned = attempt(threshold_);
    // With more near-null vectors than unknowns at a node, only large aggregates shrink the level.
    if (!planned && level.mode_count > pattern.layout.height) planned = attempt(0);
    return planned;
  }

 private:
  double threshold_;
};

}  // namespace

template <class W>
std::unique_ptr<Coarsener<W>> make_smoothed_aggregation(double threshold) {
  return std::make_unique<SmoothedAggregation<W>>(threshold);
}

#define STRAKE_INSTANTIATE(W) \
  template std::unique_ptr<Coarsener<W>> make_smoothed_aggregation(double);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
