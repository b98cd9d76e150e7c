#include "dist/amg/scaling.hpp"

#include <utility>

#include "core/formats/balanced.hpp"
#include "dist/matrix/ghost_rows.hpp"
#include "kernels/amg/scaling.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// The row sums of a diffusion matrix are zero or positive, and a scaling makes about half of them
/// negative. Up to this share of negative sums is put down to boundaries and the like.
constexpr double kMostNegativeSums = 0.05;

template <class W>
class LevelScaler {
 public:
  LevelScaler(const NodePattern& pattern, UnscaledLevel<W> given)
      : pattern_(pattern),
        device_(pattern.device()),
        comm_(pattern.runtime().comm()),
        rows_(pattern.scalar_rows()),
        level_{std::move(given), {}, {}, {}, {}},
        measures_(device_, rows_) {}

  ScaledLevel<W> run() && {
    level_.longest_row = longest_sparse_row(pattern_);
    if (level_.is_finest && has_row_that_lags()) shape_ = {kWarpSize};

    Survey survey = measure(level_.values.data);
    if (level_.is_finest || !level_.is_hermitian) survey = turn_diagonal_positive(survey);
    level_.is_dominant = 2 * survey[Rows::kNotDominant] <= survey[Rows::kRows];
    if (is_scalar(pattern_, level_)) scale_null_vector_to_ones(survey);
    if (!level_.is_hermitian) find_adjoint_values();
    if (!level_.is_hermitian && is_scalar(pattern_, level_)) scale_for_adjoint();
    choose_scales();
    return std::move(level_);
  }

 private:
  using Rows = SurveyRows<W>;
  using Survey = Sums<Rows::kSums>;

  /// Whether one dense row would take longer than a whole warp for every row. On a GPU, a lane's
  /// step waits for memory about as long as it takes to run 2,048 warps through a short row each.
  [[nodiscard]] bool has_row_that_lags() const {
    constexpr Index kWarpsPerStep = 2048;
    const NodeLayout& layout = pattern_.layout;
    const Index length = std::max(layout.rows / kWarpsPerStep * shape_.lanes, level_.longest_row);
    return device_.backend() == Backend::cuda && shape_.lanes < kWarpSize && layout.rows > 0 &&
           rows_longer_than(device_, layout.lines(), length).rows > 0;
  }

  template <class K>
  void each_row(const K& kernel) const {
    for_each_group(device_, pattern_.layout.rows, shape_, kernel);
  }

  template <class K>
  Sums<K::kSums> total(const K& kernel) {
    auto sums = reduce_to_host(device_, rows_, kernel);
    comm_.sum_each(sums);
    return sums;
  }

  Survey measure(const W* values) {
    if (is_scalar(pattern_, level_)) {
      each_row(MeasureRows<W>{pattern_.layout, values, measures_.data()});
    } else {
      for_each(device_, pattern_.layout.rows,
               MeasureDiagonals<W>{pattern_.layout, values, measures_.data()});
    }
    return total(Rows{measures_.data()});
  }

  void accumulate(std::optional<Buffer<W>>& product, const Buffer<W>& factors) {
    if (product) {
      for_each(device_, rows_,
               MultiplyElements<W>{factors.data(), product->data(), product->data()});
    } else {
      product = Buffer<W>::copy_of(device_, factors.data(), rows_);
    }
  }

  /// Scales the level once more, and measures it again. Null stands for ones.
  Survey rescale(const Buffer<W>* left, const Buffer<W>* right) {
    MaybeOwned<W> extended;
    if (left != nullptr) accumulate(level_.left, *left);
    if (right != nullptr) {
      accumulate(level_.right, *right);
      extended = pattern_.columns.extend(right->data(), pattern_.layout.width);
    }
    MaybeOwned<W>& values = level_.values;
    Buffer<W> storage =
        values.storage.size() > 0 ? std::move(values.storage) : pattern_.value_storage<W>();
    each_row(RescaleValues<W>{pattern_.layout, values.data,
                              left != nullptr ? left->data() : nullptr, extended.data,
                              storage.data()});
    values = MaybeOwned<W>(std::move(storage));
    return measure(values.data);
  }

  Survey turn_diagonal_positive(const Survey& survey) {
    if (survey[Rows::kNotPositive] == 0) return survey;
    Buffer<W> phases(device_, rows_);
    for_each(device_, rows_, TakePhases<W>{measures_.data(), phases.data()});
    return rescale(&phases, nullptr);
  }

  /// Whether the off-diagonal entries have imaginary parts well above rounding, or have signs that
  /// nearly cancel. For diffusion the second ratio is 1, and random signs make it about 0.
  static bool looks_phase_scaled(const Survey& survey) {
    return survey[Rows::kImaginary] > 1e-3 * survey[Rows::kCoupling] ||
           survey[Rows::kNegativeCoupling] < 0.1 * survey[Rows::kCoupling];
  }

  void scale_null_vector_to_ones(const Survey& survey) {
    if (const auto given = std::exchange(level_.modes, std::nullopt)) {
      Buffer<W> mode(device_, rows_);
      for_each(device_, rows_, ReplaceZeros<W>{given->data(), mode.data()});
      rescale(&mode, &mode);
      return;
    }
    if (!level_.is_phase_scaled)
      level_.is_phase_scaled = level_.is_hermitian && looks_phase_scaled(survey);
    // Phase-scaled and non-Hermitian coarse levels have negative row sums even with no scaling.
    if (!level_.is_finest && (level_.has_phases() || !level_.is_hermitian)) return;
    if (survey[level_.has_phases() ? Rows::kNotDominant : Rows::kNegativeSums] <=
        kMostNegativeSums * survey[Rows::kRows])
      return;
    if (const auto mode = near_null_vector(level_.values.data))
      rescale(level_.is_hermitian ? &*mode : nullptr, &*mode);
  }

  /// Relaxes A·v = 0 from the best of three guesses: ones, diag(A)^(−1/2) and diag(A)⁻¹. The last
  /// two undo a scaling from both sides and from one. `values` must have just been measured.
  ///
  /// Returns nothing if ones are the best guess for a matrix that is not Hermitian. Its negative
  /// row sums then come from outflow boundaries, and relaxation would only carry zeros downstream.
  std::optional<Buffer<W>> near_null_vector(const W* values) {
    // Each sweep costs a product, and removes more of the rough part of the guess.
    constexpr int kSweeps = 20;
    const Halo& halo = pattern_.columns;
    std::array<Buffer<double>, 2> v{{{device_, halo.size()}, {device_, halo.size()}}};
    HaloExchange<double> exchange(halo, 1, 1, HaloDirections::forward);
    constexpr int kGuesses = 3;
    Buffer<double> changes(device_, kGuesses);
    comm_.check_errors();
    const auto relax = [&](int guess, int sweeps) {
      for_each(device_, rows_, InverseRoots<W>{measures_.data(), guess, v[0].data()});
      for (int sweep = 0; sweep < sweeps; ++sweep) {
        exchange.start({v[sweep % 2].data()});
        exchange.finish({v[sweep % 2].data() + halo.own()});
        each_row(RelaxTowardsNull<W>{pattern_.layout, values, level_.has_phases(),
                                     v[sweep % 2].data(), v[1 - sweep % 2].data()});
      }
    };
    for (int guess = 0; guess < kGuesses; ++guess) {
      relax(guess, 1);
      reduce(device_, rows_, SumChanges{v[0].data(), v[1].data()}, changes.data() + guess);
    }
    std::vector<double> misfits = changes.to_host();
    comm_.sum_each(misfits);
    const auto best = static_cast<int>(std::ranges::min_element(misfits) - misfits.begin());
    if (best == 0 && !level_.is_hermitian) return {};
    relax(best, kSweeps);
    Buffer<W> mode(device_, rows_);
    for_each(device_, rows_, FromReals<W>{v[kSweeps % 2].data(), mode.data()});
    return mode;
  }

  void find_adjoint_values() {
    const GhostRows rows(pattern_, pattern_.columns);
    const GhostRows::Values<W> values = rows.fetch(level_.values.data);
    level_.adjoint_values = {};
    level_.adjoint_values = pattern_.value_storage<W>();
    each_row(TakeAdjointValues<W>{pattern_.layout, rows.layout(), level_.longest_row, values.all,
                                  level_.adjoint_values.data()});
  }

  /// Makes the constant vector nearly null for Aᴴ too.
  void scale_for_adjoint() {
    if (level_.is_finest) {
      const Survey survey = measure(level_.adjoint_values.data());
      std::optional<Buffer<W>> mode;
      if (survey[Rows::kNegativeSums] > kMostNegativeSums * survey[Rows::kRows])
        mode = near_null_vector(level_.adjoint_values.data());
      if (mode) {
        rescale(&*mode, nullptr);
        find_adjoint_values();
      } else {
        measure(level_.values.data);
      }
    }
    each_row(MatchRowSums<W>{pattern_.layout, level_.values.data, level_.adjoint_values.data()});
  }

  void choose_scales() {
    const int size = pattern_.layout.width;
    level_.scales = {device_, Count{pattern_.columns.size()} * size};
    double* scales = level_.scales.data();
    if (!is_scalar(pattern_, level_)) {
      for_each(device_, rows_, InverseRoots<W>{measures_.data(), 1, scales});
      pattern_.columns.fill(scales, size);
      each_row(WeighRows<W>{pattern_.layout, level_.values.data, scales, measures_.data()});
    }
    if (level_.is_finest) level_.masses = {device_, rows_};
    for_each(device_, rows_,
             ChooseScales<W>{measures_.data(), level_.left ? level_.left->data() : nullptr,
                             level_.right ? level_.right->data() : nullptr, level_.is_finest,
                             level_.masses.data(), scales});
    // Fixed rows are left out, or their eigenvalue 1 would end the smoother's interval.
    if (level_.fixed) {
      for_each(device_, std::ssize(*level_.fixed),
               ZeroFixedRows<double>{level_.fixed->data(), scales + level_.first_fixed});
    }
    pattern_.columns.fill(scales, size);
  }

  const NodePattern& pattern_;
  Device& device_;
  HostCommunicator& comm_;
  Index rows_;
  GroupShape shape_ = lanes_for_rows(pattern_.layout);
  ScaledLevel<W> level_;
  Buffer<RowMeasure<W>> measures_;
};

}  // namespace

Index longest_sparse_row(const NodePattern& pattern) {
  // A dense row would fill in the Galerkin product. Lower limits would also leave rows of
  // high-order elements out of the aggregates. The cap keeps an entry's place in its row within the
  // bits that JoinAggregates has for it.
  constexpr Count kShortestDenseRow = 256;
  constexpr Count kDenseOverMean = 16;
  const Count mean = pattern.total_entries() / std::max<Count>(pattern.rows.total(), 1);
  return static_cast<Index>(std::clamp(kDenseOverMean * mean, kShortestDenseRow, Count{1} << 20U));
}

template <class W>
ScaledLevel<W> scale_level(const NodePattern& pattern, UnscaledLevel<W> given) {
  return LevelScaler<W>(pattern, std::move(given)).run();
}

#define STRAKE_INSTANTIATE(W) \
  template ScaledLevel<W> scale_level(const NodePattern&, UnscaledLevel<W>);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
