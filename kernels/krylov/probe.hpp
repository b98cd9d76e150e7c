// The kernels of the probe that tests a preconditioner on a random error.
#pragma once

#include "kernels/coupled/structure.hpp"
#include "kernels/maxima.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// Samples rows in the same way under every partition. It counts those that reach another unknown,
/// and then those of them whose terms cancel.
template <class T>
struct SampleRowSums {
  static constexpr int kSums = 2;
  static constexpr Count kSamples = 256;
  /// Multigrid still misses a mode that a mass term of this share of the row holds up.
  static constexpr double kCancelled = 1e-3;
  SplitView<T> matrix;
  Count rows;  ///< Those of all ranks.

  STRAKE_HD void operator()(Count sample, Sums<kSums>& sums) const {
    const auto own = static_cast<Count>(splitmix64(sample) % rows);
    const Count row = own - matrix.first_column;
    if (row < 0 || row >= matrix.local.rows) return;
    Wide<T> total{};
    double size = 0;
    bool is_coupled = false;
    matrix.each_entry(row, [&](Count column, T value) {
      total += widen(value);
      size += magnitude(value);
      is_coupled = is_coupled || (column != own && !is_zero(value));
    });
    sums[0] += is_coupled ? 1 : 0;
    sums[1] += is_coupled && magnitude(total) <= kCancelled * size ? 1 : 0;
  }
};

/// Finds the largest √|aᵢᵢ|·|eᵢ|, and among the rows where that is above `least`, the largest
/// oscillatory part √|aᵢᵢ|·min(|eᵢ|, |eᵢ − ēᵢ|). Here ēᵢ is the mean of the same component of e at
/// the neighbouring nodes, weighted by |aᵢⱼ|. Only those rows of the matrix are read.
template <class T>
struct FindOscillation {
  enum Maximum { kWhole, kOscillatory };
  static constexpr int kMaxima = 2;
  CsrView<T> local;
  const T* diagonal;
  ComponentLayout layout;
  Count first_row;
  double least;
  const T* e;

  STRAKE_HD void operator()(Count row, Maxima<kMaxima>& most) const {
    const double root = std::sqrt(magnitude(diagonal[row]));
    const double size = root * magnitude(e[row]);
    update_max(most[kWhole], size);
    if (size <= least) return;
    const int component = layout.component(first_row + row);
    Wide<T> sum{};
    double weights = 0;
    for (Index entry = local.offsets[row]; entry < local.offsets[row + 1]; ++entry) {
      const Index column = local.columns[entry];
      if (column == row || layout.component(first_row + column) != component) continue;
      const double weight = magnitude(local.values[entry]);
      sum += weight * widen(e[column]);
      weights += weight;
    }
    const double deviation = weights > 0 ? root * magnitude(widen(e[row]) - sum / weights) : size;
    update_max(most[kOscillatory], std::min(size, deviation));
  }
};

}  // namespace strake::detail
