#include "dist/amg/hierarchy.hpp"

#include "kernels/trace_range.hpp"

namespace strake::detail {

/// One pass down through the levels. Only two levels have values in double precision at a time.
template <class W>
template <class S>
class Hierarchy<W>::Pass {
 public:
  using Seconds = PhaseTimer::Seconds;

  Pass(Hierarchy& hierarchy, Cycle<S>& cycle)
      : hierarchy_(hierarchy),
        cycle_(cycle),
        timer_(hierarchy.finest_.device()),
        pattern_(&hierarchy.finest_) {}

  HierarchyFindings run(UnscaledLevel<W> finest, Seconds& seconds) {
    if (hierarchy_.is_planned_) finest.is_phase_scaled = hierarchy_.is_phase_scaled_;
    level_ = scale_level(*pattern_, std::move(finest));
    hierarchy_.is_phase_scaled_ = level_.has_phases();
    timer_.charge(&Seconds::scaling);
    findings_.suits_single = cycle_.set_scaling(*pattern_, level_);
    timer_.charge(&Seconds::storage);
    while (const Coarsening<W>* coarsening = next_coarsening()) descend(*coarsening);
    store_coarsest();
    level_ = {};
    cycle_.finish_smoothers();
    pattern_->runtime().comm().sum_each(sensitive_rows_);
    if (sensitive_rows_[0] > 0) findings_.suits_single = false;
    findings_.null_rows = static_cast<Count>(sensitive_rows_[1]);
    timer_.charge(&Seconds::storage);
    timer_.add_to(seconds);
    return findings_;
  }

 private:
  /// Null on the last level.
  const Coarsening<W>* next_coarsening() {
    auto& coarsenings = hierarchy_.coarsenings_;
    if (!hierarchy_.is_planned_ && pattern_->total_scalar_rows() > hierarchy_.coarse_rows_) {
      if (auto planned = hierarchy_.coarsener_->plan(*pattern_, level_, timer_))
        coarsenings.push_back(std::move(planned));
    }
    return depth_ < coarsenings.size() ? coarsenings[depth_].get() : nullptr;
  }

  double store_level(bool is_last, bool needs_radius = false) {
    const TraceRange range("storage");
    const double radius = cycle_.set_level(depth_, *pattern_, level_, is_last, needs_radius);
    if (depth_ > 0) check_sensitivity(nullptr, 0);
    timer_.charge(&Seconds::storage);
    return radius;
  }

  void descend(const Coarsening<W>& coarsening) {
    // If it can, the level is stored after the products, which lowers the peak of memory.
    const bool needs_radius = coarsening.needs_spectral_radius(level_);
    const double radius = needs_radius ? store_level(false, true) : 1;
    const GalerkinProduct& galerkin = coarsening.galerkin();
    UnscaledLevel<W> next;
    Transfers<W> transfers = coarsening.transfers(level_, radius, next);
    level_.adjoint_values = {};
    timer_.charge(&Seconds::interpolation);
    {
      const TraceRange range("products");
      next.values = MaybeOwned<W>(galerkin.coarse_values(level_.values.data, transfers));
    }
    timer_.charge(&Seconds::products);
    ScaledLevel<W> coarse = scale_level(galerkin.coarse(), std::move(next));
    timer_.charge(&Seconds::scaling);
    cycle_.set_transfers(depth_, galerkin, std::move(transfers), level_, coarse);
    if (!needs_radius) store_level(false);
    timer_.charge(&Seconds::storage);
    level_ = std::move(coarse);
    pattern_ = &galerkin.coarse();
    ++depth_;
  }

  void store_coarsest() {
    // A single level may be solved exactly, and rounding would spoil that.
    if (depth_ == 0) findings_.suits_single = false;
    if (cycle_.has_coarse_solver() ||
        pattern_->total_scalar_rows() > std::max(hierarchy_.coarse_rows_, kDefaultCoarseRows)) {
      hierarchy_.coarsest_ = cycle_.has_coarse_solver() ? "solver" : "smoother";
      store_level(true);
      return;
    }
    hierarchy_.coarsest_ = "dense";
    auto& inverse = hierarchy_.inverse_;
    if (!inverse) inverse = std::make_unique<DenseInverse>(*pattern_);
    const DenseInverse::Values<W> values = inverse->values(level_);
    findings_.nullity = values.nullity;
    check_sensitivity(values.rows.data(), pattern_->total_scalar_rows());
    cycle_.set_inverse(depth_, inverse->pattern(), values.rows.data());
    timer_.charge(&Seconds::coarsest);
  }

  void check_sensitivity(const W* inverse, Count order) {
    // Single precision rounds by 6·10⁻⁸, so beyond this factor the correction has no correct digit.
    constexpr double kMostAmplification = 1e8;
    const CountSensitiveRows<W> count{level_.scales.data(), level_.masses.data(), inverse, order,
                                      kMostAmplification};
    const auto sums = reduce_to_host(pattern_->device(), pattern_->scalar_rows(), count);
    for (const int k : {0, 1}) sensitive_rows_[k] += sums[k];
  }

  Hierarchy& hierarchy_;
  Cycle<S>& cycle_;
  PhaseTimer timer_;
  HierarchyFindings findings_;
  Sums<CountSensitiveRows<W>::kSums> sensitive_rows_{};  ///< On this rank, over all levels.
  std::size_t depth_ = 0;
  const NodePattern* pattern_;
  ScaledLevel<W> level_;
};

template <class W>
template <class S>
HierarchyFindings Hierarchy<W>::fill(Cycle<S>& cycle, UnscaledLevel<W> finest,
                                     PhaseTimer::Seconds& seconds) {
  const HierarchyFindings findings = Pass<S>(*this, cycle).run(std::move(finest), seconds);
  is_planned_ = true;
  return findings;
}

int active_ranks(const Partition& rows) {
  int active = 0;
  for (int rank = 0; rank < rows.ranks(); ++rank) active += rows.size(rank) > 0 ? 1 : 0;
  return active;
}

template <class W>
std::vector<Report::Multigrid::Level> Hierarchy<W>::describe() const {
  std::vector<Report::Multigrid::Level> levels;
  levels.reserve(coarsenings_.size());
  for (const auto& coarsening : coarsenings_) {
    const NodePattern& level = coarsening->galerkin().coarse();
    levels.push_back({level.total_scalar_rows(), level.total_values(), active_ranks(level.rows)});
  }
  return levels;
}

#define STRAKE_INSTANTIATE_WIDE(W) template class Hierarchy<W>;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE_WIDE)
#define STRAKE_INSTANTIATE(S)                                                            \
  template HierarchyFindings Hierarchy<Wide<S>>::fill(Cycle<S>&, UnscaledLevel<Wide<S>>, \
                                                      PhaseTimer::Seconds&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
