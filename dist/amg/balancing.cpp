#include "dist/amg/balancing.hpp"

#include <utility>

#include "dist/amg/borrowed_rows.hpp"
#include "kernels/amg/balancing.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Sums of a diffusion's rows are zero or positive. A scaling makes about half of them negative.
constexpr double kMostNegativeSums = 0.05;

template <class W>
class Balancer {
 public:
  Balancer(const NodePattern& pattern, GivenLevel<W> given)
      : pattern_(pattern),
        device_(pattern.device()),
        comm_(pattern.runtime().comm()),
        rows_(pattern.scalar_rows()),
        level_{std::move(given), {}, {}, {}, {}},
        measures_(device_, rows_) {}

  BalancedLevel<W> run() && {
    constexpr Count kShortestHub = 256;
    constexpr Count kHubOverMean = 16;
    const Count mean =
        comm_.sum(pattern_.layout.entries) / std::max<Count>(pattern_.rows.total(), 1);
    level_.longest_row =
        static_cast<Index>(std::clamp(kHubOverMean * mean, kShortestHub, Count{1} << 20U));

    Survey survey = measure(level_.values.data);
    if (level_.is_finest || !level_.is_hermitian) survey = turn_diagonal_positive(survey);
    if (is_scalar(pattern_, level_)) flatten_null_vector(survey);
    if (!level_.is_hermitian) mirror();
    if (!level_.is_hermitian && is_scalar(pattern_, level_)) balance_mirror();
    choose_scales();
    return std::move(level_);
  }

 private:
  using Rows = SurveyRows<W>;
  using Survey = Sums<Rows::kSums>;

  template <class K>
  Sums<K::kSums> total(const K& kernel) {
    auto sums = reduce_to_host(device_, rows_, kernel);
    comm_.sum_each(sums);
    return sums;
  }

  Survey measure(const W* values) {
    if (is_scalar(pattern_, level_)) {
      pattern_.each_row(MeasureRows<W>{pattern_.layout, values, measures_.data()});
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

  /// Null stands for ones.
  Survey rescale(const Buffer<W>* left, const Buffer<W>* right) {
    Held<W> extended;
    if (left != nullptr) accumulate(level_.left, *left);
    if (right != nullptr) {
      accumulate(level_.right, *right);
      extended = pattern_.columns.extend(right->data(), pattern_.layout.width);
    }
    Held<W>& values = level_.values;
    Buffer<W> room = values.room.size() > 0 ? std::move(values.room) : pattern_.value_room<W>();
    pattern_.each_row(RescaleValues<W>{pattern_.layout, values.data,
                                       left != nullptr ? left->data() : nullptr, extended.data,
                                       room.data()});
    values = Held<W>(std::move(room));
    return measure(values.data);
  }

  Survey turn_diagonal_positive(const Survey& survey) {
    if (survey[Rows::kNotPositive] == 0) return survey;
    Buffer<W> phases(device_, rows_);
    for_each(device_, rows_, TakePhases<W>{measures_.data(), phases.data()});
    return rescale(&phases, nullptr);
  }

  /// Imaginary parts, or as much repulsion as attraction.
  static bool looks_twisted(const Survey& survey) {
    return survey[Rows::kImaginary] > 1e-3 * survey[Rows::kCoupling] ||
           survey[Rows::kPull] < 0.1 * survey[Rows::kCoupling];
  }

  void flatten_null_vector(const Survey& survey) {
    if (const auto given = std::exchange(level_.modes, std::nullopt)) {
      Buffer<W> mode(device_, rows_);
      for_each(device_, rows_, ReplaceZeros<W>{given->data(), mode.data()});
      rescale(&mode, &mode);
      return;
    }
    if (!level_.is_twisted) level_.is_twisted = level_.is_hermitian && looks_twisted(survey);
    // Coarse levels of the other kinds have negative sums in their own right.
    if (!level_.is_finest && (level_.twists() || !level_.is_hermitian)) return;
    if (survey[level_.twists() ? Rows::kNotDominant : Rows::kNegativeSums] <=
        kMostNegativeSums * survey[Rows::kRows])
      return;
    const Buffer<W> mode = near_null_vector(level_.values.data);
    rescale(level_.is_hermitian ? &mode : nullptr, &mode);
  }

  /// Relaxes the likeliest of three guesses: ones, and what undoes a scaling from both sides or
  /// from one. `values` have just been measured.
  Buffer<W> near_null_vector(const W* values) {
    constexpr int kSweeps = 20;
    const Halo& halo = pattern_.columns;
    std::array<Buffer<double>, 2> v{{{device_, halo.size()}, {device_, halo.size()}}};
    const std::array<Refill, 2> refills{
        {{halo, v[0].data(), sizeof(double)}, {halo, v[1].data(), sizeof(double)}}};
    const auto relax = [&](int guess, int sweeps) {
      comm_.check_errors();
      for_each(device_, rows_, InverseRoots<W>{measures_.data(), guess, v[0].data()});
      for (int sweep = 0; sweep < sweeps; ++sweep) {
        refills[sweep % 2]();
        pattern_.each_row(RelaxTowardsNull<W>{pattern_.layout, values, level_.twists(),
                                              v[sweep % 2].data(), v[1 - sweep % 2].data()});
      }
      return total(SumChanges{v[0].data(), v[1].data()})[0];
    };
    const std::array<double, 3> misfits{relax(0, 1), relax(1, 1), relax(2, 1)};
    relax(static_cast<int>(std::ranges::min_element(misfits) - misfits.begin()), kSweeps);
    Buffer<W> mode(device_, rows_);
    for_each(device_, rows_, FromReals<W>{v[kSweeps % 2].data(), mode.data()});
    return mode;
  }

  void mirror() {
    const BorrowedRows rows(pattern_, pattern_.columns);
    const BorrowedRows::Values<W> values = rows.fetch(level_.values.data);
    level_.mirrored = {};
    level_.mirrored = pattern_.value_room<W>();
    pattern_.each_row(MirrorValues<W>{pattern_.layout, rows.layout(), level_.longest_row,
                                      values.all, level_.mirrored.data()});
  }

  void balance_mirror() {
    if (level_.is_finest) {
      const Survey survey = measure(level_.mirrored.data());
      if (survey[Rows::kNegativeSums] > kMostNegativeSums * survey[Rows::kRows]) {
        const Buffer<W> mode = near_null_vector(level_.mirrored.data());
        rescale(&mode, nullptr);
        mirror();
      } else {
        measure(level_.values.data);
      }
    }
    pattern_.each_row(MatchRowSums<W>{pattern_.layout, level_.values.data, level_.mirrored.data()});
  }

  void choose_scales() {
    const int size = pattern_.layout.width;
    level_.scales = {device_, Count{pattern_.columns.size()} * size};
    double* scales = level_.scales.data();
    if (!is_scalar(pattern_, level_)) {
      for_each(device_, rows_, InverseRoots<W>{measures_.data(), 1, scales});
      pattern_.columns.fill(scales, size);
      pattern_.each_row(
          WeighRows<W>{pattern_.layout, level_.values.data, scales, measures_.data()});
    }
    if (level_.is_finest) level_.masses = {device_, rows_};
    for_each(device_, rows_,
             ChooseScales<W>{measures_.data(), level_.left ? level_.left->data() : nullptr,
                             level_.right ? level_.right->data() : nullptr, level_.is_finest,
                             level_.masses.data(), scales});
    // Their eigenvalue would otherwise be taken for the end of the smoother's spectrum.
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
  BalancedLevel<W> level_;
  Buffer<RowMeasure<W>> measures_;
};

}  // namespace

template <class W>
BalancedLevel<W> balance(const NodePattern& pattern, GivenLevel<W> given) {
  return Balancer<W>(pattern, std::move(given)).run();
}

#define STRAKE_INSTANTIATE(W) template BalancedLevel<W> balance(const NodePattern&, GivenLevel<W>);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
