// Kernels that turn CSR into a PackedView, with a warp for each slice.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/atomic.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// Traverses the rows of a slice together. Each step takes at most one entry from each row.
template <class Warp>
class SliceWalk {
 public:
  STRAKE_HD SliceWalk(const CsrPattern& csr, Count slice, Warp warp)
      : columns_(csr.columns), first_row_(static_cast<Index>(slice * kWarpSize)), warp_(warp) {
    warp_.each([&](int lane) {
      at_[lane] = csr.row_start(first_row_ + lane);
      end_[lane] = csr.row_start(first_row_ + lane + 1);
    });
  }

  [[nodiscard]] STRAKE_HD Index longest_row() const {
    return -warp_.min([&](int lane) { return at_[lane] - end_[lane]; });
  }

  /// The rows whose next entry is on the lowest diagonal left.
  [[nodiscard]] STRAKE_HD Step next_diagonal() const {
    const auto diagonal = [&](int lane) {
      return has_more(lane) ? column(lane) - (first_row_ + lane) : kNone;
    };
    const Index lowest = warp_.min(diagonal);
    return {lowest,
            warp_.ballot([&](int lane) { return lowest != kNone && diagonal(lane) == lowest; })};
  }

  /// The next entry of every row that has one, based at the lowest column among them.
  [[nodiscard]] STRAKE_HD Step next_entries() const {
    return {warp_.min([&](int lane) { return has_more(lane) ? column(lane) : kNone; }),
            warp_.ballot([&](int lane) { return has_more(lane); })};
  }

  [[nodiscard]] STRAKE_HD bool fits_16_bits(Step step) const {
    return warp_.ballot([&](int lane) {
      return has_lane(step.lanes, lane) && column(lane) - step.base > 0xffff;
    }) == 0;
  }

  /// Moves past a step, calling take(place in the packed slice, place in the CSR arrays).
  template <class Take>
  STRAKE_HD void advance(Step step, Take take) {
    warp_.each([&](int lane) {
      if (has_lane(step.lanes, lane)) take(taken_ + lanes_before(step.lanes, lane), at_[lane]++);
    });
    taken_ += count_bits(step.lanes);
  }
  STRAKE_HD void advance(Step step) {
    advance(step, [](Index, Index) {});
  }

 private:
  static constexpr Index kNone = std::numeric_limits<Index>::max();

  [[nodiscard]] STRAKE_HD bool has_more(int lane) const { return at_[lane] < end_[lane]; }
  [[nodiscard]] STRAKE_HD Index column(int lane) const { return columns_[at_[lane]]; }

  const Index* columns_;
  Index first_row_;
  Warp warp_;
  typename Warp::template PerLane<Index> at_{};
  typename Warp::template PerLane<Index> end_{};
  Index taken_ = 0;
};

/// Picks each slice's kind, and counts its steps and index words.
struct MeasureSlices {
  CsrPattern csr;
  Slice* slices;
  Index* step_counts;
  Index* word_counts;

  template <class Warp>
  STRAKE_HD void operator()(Count s, Warp warp) const {
    const auto first_row = static_cast<Index>(s * kWarpSize);
    const Index first_value = csr.row_start(first_row);
    const Index entries = csr.row_start(first_row + kWarpSize) - first_value;

    SliceWalk<Warp> by_diagonal(csr, s, warp);
    const Index longest = by_diagonal.longest_row();
    // Storing by diagonals needs no indices, but leaves lanes idle. It may take up to 1.5 times the
    // steps.
    const Index most_diagonals = longest + longest / 2;
    Index steps = 0;
    for (; steps <= most_diagonals; ++steps) {
      const Step step = by_diagonal.next_diagonal();
      if (step.lanes == 0) break;
      by_diagonal.advance(step);
    }

    SliceKind kind = SliceKind::diagonal;
    Index words = 0;
    if (steps > most_diagonals) {
      steps = longest;
      const bool narrow = is_narrow(s, longest, warp);
      kind = narrow ? SliceKind::narrow : SliceKind::wide;
      words = narrow ? (entries + 1) / 2 : entries;
    }
    warp.once([&] {
      slices[s] = {first_value, 0, 0, static_cast<std::int16_t>(steps), kind};
      step_counts[s] = steps;
      word_counts[s] = words;
    });
  }

  template <class Warp>
  [[nodiscard]] STRAKE_HD bool is_narrow(Count s, Index steps, Warp warp) const {
    SliceWalk<Warp> walk(csr, s, warp);
    for (Index taken = 0; taken < steps; ++taken) {
      const Step step = walk.next_entries();
      if (!walk.fits_16_bits(step)) return false;
      walk.advance(step);
    }
    return true;
  }
};

struct PackPattern {
  CsrPattern csr;
  const Index* step_offsets;
  const Index* word_offsets;
  Slice* slices;
  Step* steps;
  Index* words;

  template <class Warp>
  STRAKE_HD void operator()(Count s, Warp warp) const {
    const SliceKind kind = slices[s].kind;
    Index* slice_words = words + word_offsets[s];
    SliceWalk<Warp> walk(csr, s, warp);
    for (Index place = step_offsets[s]; place < step_offsets[s + 1]; ++place) {
      const Step step = kind == SliceKind::diagonal ? walk.next_diagonal() : walk.next_entries();
      warp.once([&] { steps[place] = step; });
      walk.advance(step, [&](Index to, Index from) {
        if (kind == SliceKind::wide) {
          slice_words[to] = csr.columns[from];
        } else if (kind == SliceKind::narrow) {
          reinterpret_cast<std::uint16_t*>(slice_words)[to] =
              static_cast<std::uint16_t>(csr.columns[from] - step.base);
        }
      });
    }
    warp.once([&] {
      slices[s].first_step = step_offsets[s];
      slices[s].first_word = word_offsets[s];
    });
  }
};

template <class T>
struct PackValues {
  CsrPattern csr;
  const T* csr_values;
  const Slice* slices;
  const Step* steps;
  T* values;

  template <class Warp>
  STRAKE_HD void operator()(Count s, Warp warp) const {
    const Slice slice = slices[s];
    SliceWalk<Warp> walk(csr, s, warp);
    for (Index step = 0; step < slice.steps; ++step) {
      walk.advance(steps[slice.first_step + step], [&](Index to, Index from) {
        values[slice.first_value + to] = csr_values[from];
      });
    }
  }
};

/// Packs diag(scales)·A·diag(scales) in half precision. Each row's remainder makes up for its
/// rounding on the vector 1 / scales, in which a zero scale stands for a zero.
struct PackHalves {
  /// Rounding alone stays below this where the row's terms on that vector have an l1 norm of 1.
  static constexpr float kLargestRemainder = 0x1p-10F;
  CsrView<double> csr;
  const double* scales;
  PackedView<Half> packed;
  Half* values;
  Half* remainders;
  Index* has_lost_entries;  ///< Becomes 1 if a remainder is larger, as after an underflow.

  template <SliceKind Kind, class Warp>
  STRAKE_HD void pack(Count s, Slice slice, Warp warp) const {
    const auto first_row = static_cast<Index>(s * kWarpSize);
    typename Warp::template PerLane<Index> at{};
    typename Warp::template PerLane<double> lost{};
    typename Warp::template PerLane<double> own_scale{};
    warp.each([&](int lane) {
      at[lane] = csr.pattern().row_start(first_row + lane);
      if (first_row + lane < csr.rows) own_scale[lane] = scales[first_row + lane];
    });
    Index taken = 0;
    for (Index k = 0; k < slice.steps; ++k) {
      const Step step = read_only(packed.steps + slice.first_step + k);
      warp.each([&](int lane) {
        if (!has_lane(step.lanes, lane)) return;
        const Index place = taken + lanes_before(step.lanes, lane);
        const double given = read_only(csr.values + at[lane]++);
        const double scale =
            read_only(scales + packed_column<Kind>(packed.words, step.base, first_row + lane,
                                                   first_index<Kind>(slice) + place));
        const double value = own_scale[lane] * given * scale;
        const Half rounded = Half::of(static_cast<float>(value));
        values[slice.first_value + place] = rounded;
        if (scale > 0) lost[lane] += (value - rounded.value()) / scale;
      });
      taken += count_bits(step.lanes);
    }
    warp.each([&](int lane) {
      if (first_row + lane >= csr.rows) return;
      const auto remainder = static_cast<float>(lost[lane] * own_scale[lane]);
      remainders[first_row + lane] = Half::of(remainder);
      if (!(std::fabs(remainder) <= kLargestRemainder)) atomic_max(has_lost_entries, 1);
    });
  }

  template <class Warp>
  STRAKE_HD void operator()(Count s, Warp warp) const {
    const Slice slice = packed.slices[s];
    if (slice.kind == SliceKind::diagonal) return pack<SliceKind::diagonal>(s, slice, warp);
    if (slice.kind == SliceKind::narrow) return pack<SliceKind::narrow>(s, slice, warp);
    pack<SliceKind::wide>(s, slice, warp);
  }
};

}  // namespace strake::detail
