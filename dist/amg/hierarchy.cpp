#include "dist/amg/hierarchy.hpp"

#include "kernels/stopwatch.hpp"
#include "kernels/trace_range.hpp"

namespace strake::detail {

/// One way down through the levels. Only two of them have values in double precision at a time.
template <class S>
class Hierarchy::Pass {
 public:
  using W = Wide<S>;
  using Seconds = Report::Multigrid::Seconds;

  Pass(Hierarchy& hierarchy, Cycle<S>& cycle, Seconds& seconds)
      : hierarchy_(hierarchy), cycle_(cycle), seconds_(seconds), pattern_(&hierarchy.finest_) {}

  Findings run(GivenLevel<W> finest) {
    if (hierarchy_.is_planned_) finest.is_twisted = hierarchy_.is_twisted_;
    level_ = balance(*pattern_, std::move(finest));
    hierarchy_.is_twisted_ = level_.twists();
    charge(seconds_.scaling);
    findings_.suits_single = cycle_.set_scaling(*pattern_, level_);
    charge(seconds_.storage);
    while (const Coarsening* coarsening = next_coarsening()) descend(*coarsening);
    end();
    return findings_;
  }

 private:
  void charge(double& phase) {
    pattern_->device().wait();
    phase += std::exchange(clock_, {}).seconds();
  }

  [[nodiscard]] bool is_small() const { return pattern_->total_scalar_rows() <= kMostDenseRows; }

  std::unique_ptr<Coarsening> plan(double threshold) {
    Aggregates aggregates = aggregate(*pattern_, level_, threshold);
    charge(seconds_.aggregation);
    auto planned = Coarsening::plan(*pattern_, std::move(aggregates), level_.mode_count);
    charge(seconds_.patterns);
    return planned;
  }

  /// Null on the last level.
  const Coarsening* next_coarsening() {
    auto& coarsenings = hierarchy_.coarsenings_;
    if (!hierarchy_.is_planned_ && !is_small()) {
      auto planned = plan(hierarchy_.threshold_);
      // Aggregates must be larger than usual to hold more vectors than a node has unknowns.
      if (!planned && level_.mode_count > pattern_->layout.height) planned = plan(0);
      if (planned) coarsenings.push_back(std::move(planned));
    }
    return depth_ < coarsenings.size() ? coarsenings[depth_].get() : nullptr;
  }

  double store_level(bool is_last) {
    const TraceRange range("storage");
    const double radius = cycle_.set_level(depth_, *pattern_, level_, is_last);
    if (depth_ > 0) check_sensitivity(nullptr, 0);
    charge(seconds_.storage);
    return radius;
  }

  void descend(const Coarsening& coarsening) {
    // Where the interpolation can do without the spectrum, the product has the memory first.
    const bool needs_radius = level_.modes.has_value();
    const double radius = needs_radius ? store_level(false) : 1;
    GivenLevel<W> next;
    Transfers<W> transfers = coarsening.transfers(level_, radius, next);
    level_.mirrored = {};
    charge(seconds_.interpolation);
    next.values = Held<W>(coarsening.coarse_values(level_.values.data, transfers));
    charge(seconds_.products);
    BalancedLevel<W> coarse = balance(coarsening.coarse(), std::move(next));
    charge(seconds_.scaling);
    cycle_.set_transfers(depth_, coarsening, std::move(transfers), level_, coarse);
    if (!needs_radius) store_level(false);
    charge(seconds_.storage);
    level_ = std::move(coarse);
    pattern_ = &coarsening.coarse();
    ++depth_;
  }

  void end() {
    // A lone level can be solved exactly, which rounding would spoil.
    if (depth_ == 0) findings_.suits_single = false;
    if (!is_small()) {
      store_level(true);
      return;
    }
    auto& inverse = hierarchy_.inverse_;
    if (!inverse) inverse = std::make_unique<DenseInverse>(*pattern_);
    const DenseInverse::Values<W> values = inverse->values(level_);
    findings_.nullity = values.nullity;
    check_sensitivity(values.rows.data(), pattern_->total_scalar_rows());
    cycle_.set_inverse(depth_, inverse->pattern(), values.rows.data());
    charge(seconds_.coarsest);
  }

  void check_sensitivity(const W* inverse, Count order) {
    constexpr double kMostSensitivity = 1e8;
    const CountSensitiveRows<W> count{level_.scales.data(), level_.masses.data(), inverse, order,
                                      kMostSensitivity};
    if (pattern_->runtime().comm().any(
            reduce_to_host(pattern_->device(), pattern_->scalar_rows(), count)[0] > 0))
      findings_.suits_single = false;
  }

  Hierarchy& hierarchy_;
  Cycle<S>& cycle_;
  Seconds& seconds_;
  Stopwatch clock_;
  Findings findings_;
  std::size_t depth_ = 0;
  const NodePattern* pattern_;
  BalancedLevel<W> level_;
};

template <class S>
auto Hierarchy::fill(Cycle<S>& cycle, GivenLevel<Wide<S>> finest,
                     Report::Multigrid::Seconds& seconds) -> Findings {
  const Findings findings = Pass<S>(*this, cycle, seconds).run(std::move(finest));
  is_planned_ = true;
  return findings;
}

int busy_ranks(const Partition& rows) {
  int busy = 0;
  for (int rank = 0; rank < rows.ranks(); ++rank) busy += rows.size(rank) > 0 ? 1 : 0;
  return busy;
}

std::vector<Report::Multigrid::Level> Hierarchy::describe() const {
  std::vector<Report::Multigrid::Level> levels;
  levels.reserve(coarsenings_.size());
  for (const auto& coarsening : coarsenings_) {
    const NodePattern& level = coarsening->coarse();
    levels.push_back({level.total_scalar_rows(), level.total_values(), busy_ranks(level.rows)});
  }
  return levels;
}

#define STRAKE_INSTANTIATE(S)                                                  \
  template Hierarchy::Findings Hierarchy::fill(Cycle<S>&, GivenLevel<Wide<S>>, \
                                               Report::Multigrid::Seconds&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
