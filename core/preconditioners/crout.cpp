// The Crout form of ILUT. Step k computes row k of U and column k of L from the earlier ones, and
// then drops their small entries:
//
//     U[k, k:] = A[k, k:] − Σᵢ L[k, i]·U[i, k:]
//     L[k+1:, k] = (A[k+1:, k] − Σᵢ L[k+1:, i]·U[i, k]) / U[k, k]    for i < k
//
// Unlike elimination by rows it treats L and U alike, so a Hermitian matrix gets U = D·Lᴴ, where D
// holds the pivots.
//
// After Li, Saad and Chow, SIAM J. Sci. Comput. 25 (2003), as described in the documentation of
// IncompleteLU.jl.
#include "core/preconditioners/crout.hpp"

#include <algorithm>
#include <utility>

#include "core/stop_check.hpp"

namespace strake::detail {
namespace {

constexpr Index kNone = -1;

/// The rows of U or the columns of L·D, without the diagonal; either is called a line. Each line
/// has a cursor at its first index that is not yet eliminated, and is in a linked list for that
/// index. Step k thus finds the lines with an entry at k without a search.
template <class T>
class FactorLines {
 public:
  explicit FactorLines(Index order) : cursors_(order), heads_(order, kNone), links_(order) {}

  /// Calls visit(line, its value at k) for the lines that have one.
  template <class Visit>
  void each_at(Index k, Visit visit) const {
    for (Index line = heads_[k]; line != kNone; line = links_[line])
      visit(line, stored.values[cursors_[line]]);
  }

  /// Calls visit(index, value) for the entries of a line from its cursor on.
  template <class Visit>
  void each_remaining(Index line, Visit visit) const {
    const Index end = stored.offsets[line + 1];
    for (Index e = cursors_[line]; e < end; ++e) visit(stored.columns[e], stored.values[e]);
  }

  /// Finishes line k, and advances the other lines' cursors past k.
  void end_step(Index k) {
    cursors_[k] = stored.offsets.back();
    stored.end_row();
    link(k);
    for (Index line = heads_[k]; line != kNone;) {
      const Index next = links_[line];
      ++cursors_[line];
      link(line);
      line = next;
    }
  }

  HostCsr<T> stored;

 private:
  void link(Index line) {
    if (cursors_[line] < stored.offsets[line + 1])
      links_[line] = std::exchange(heads_[stored.columns[cursors_[line]]], line);
  }

  std::vector<Index> cursors_;
  std::vector<Index> heads_;
  std::vector<Index> links_;
};

/// The line being computed, as a dense array with a list of its nonzero positions.
template <class T>
struct SparseAccumulator {
  explicit SparseAccumulator(Index order) : values(order), steps(order, kNone) {}

  void add(Index step, Index index, T value) {
    if (steps[index] == step) {
      values[index] += value;
      return;
    }
    steps[index] = step;
    values[index] = value;
    indices.push_back(index);
  }

  std::vector<T> values;
  std::vector<Index> steps;  ///< The step that last wrote each value, so none needs clearing.
  std::vector<Index> indices;
};

template <class T>
class Crout {
 public:
  Crout(const HostCsr<T>& a, const DropRule& rule)
      : a_(a),
        rule_(rule),
        order_(a.rows()),
        sqrt_diagonal_(order_),
        pivots_(order_),
        upper_(order_),
        lower_(order_),
        row_(order_),
        column_(order_) {
    columns_ = bucket_entries<T>(order_, [&](auto add) {
      for (Index i = 0; i < order_; ++i)
        a.each_entry(i, [&](Index j, T value) {
          if (j < i) add(j, i, value);
        });
    });
    for (Index i = 0; i < order_; ++i) sqrt_diagonal_[i] = std::sqrt(diagonal_scale(i));
  }

  std::optional<HostCsr<T>> run() && {
    for (Index k = 0; k < order_; ++k) {
      // A step takes from a few nanoseconds to a few milliseconds.
      if (k % 16 == 0) check_for_stop();
      rule_.sign != 0 ? hermitian_step(k) : step(k);
      const Count upper = (rule_.sign != 0 ? lower_ : upper_).stored.entries();
      if (order_ + upper + lower_.stored.entries() > rule_.most_entries) return {};
    }
    return joined();
  }

 private:
  /// Returns |aᵢᵢ|, or the row's largest magnitude if the diagonal is negligible. In a general
  /// matrix that means below single-precision rounding of the largest entry.
  [[nodiscard]] double diagonal_scale(Index i) const {
    double diagonal = 0;
    double largest = 0;
    a_.each_entry(i, [&](Index j, T value) {
      if (j == i) diagonal = magnitude(value);
      largest = std::max(largest, magnitude(value));
    });
    if (diagonal > (rule_.sign != 0 ? 0 : kEpsilon<float> * largest)) return diagonal;
    return largest > 0 ? largest : 1;
  }

  /// Computes line k: that of `given`, minus each `earlier` line i times the entry at k of line i
  /// of `multipliers`, over pivot i.
  void eliminate(Index k, const HostCsr<T>& given, const FactorLines<T>& earlier,
                 const FactorLines<T>& multipliers, SparseAccumulator<T>& line) const {
    line.indices.clear();
    line.add(k, k, T{});
    given.each_entry(k, [&](Index index, T value) {
      if (index >= k) line.add(k, index, value);
    });
    multipliers.each_at(k, [&](Index i, T multiplier) {
      const T factor =
          -((&earlier == &multipliers ? conjugate(multiplier) : multiplier) / pivots_[i]);
      earlier.each_remaining(i, [&](Index index, T value) { line.add(k, index, factor * value); });
    });
  }

  /// Stores the entries that pass the drop test, and calls drop(index, size) for the others.
  template <class Drop>
  void keep_large(Index k, double pivot_size, SparseAccumulator<T>& line, FactorLines<T>& lines,
                  Drop drop) const {
    const double scale = rule_.tolerance * std::sqrt(pivot_size);
    std::erase_if(line.indices, [&](Index index) {
      if (index == k) return true;
      const double size = magnitude(line.values[index]);
      if (size > scale * sqrt_diagonal_[index] && is_finite(line.values[index])) return false;
      drop(index, size);
      return true;
    });
    std::ranges::sort(line.indices);
    for (const Index index : line.indices) lines.stored.append(index, line.values[index]);
  }

  /// There is no pivoting, so a pivot below `relative_floor` times the diagonal is raised to that.
  [[nodiscard]] T safe_pivot(Index k, T pivot, double relative_floor) const {
    const double least = relative_floor * sqrt_diagonal_[k] * sqrt_diagonal_[k];
    const double size = magnitude(pivot);
    if (size >= least && is_finite(pivot)) return pivot;
    if (rule_.sign != 0 || !(size > 0) || !is_finite(pivot))
      return from_parts<T>(rule_.sign < 0 ? -least : least, 0);
    return static_cast<T>(least / size * widen(pivot));
  }

  /// The largest entry of line k beside its pivot, in the units of a unit diagonal.
  [[nodiscard]] double largest_beside(Index k, const SparseAccumulator<T>& line) const {
    double largest = 0;
    for (const Index index : line.indices) {
      if (index != k && is_finite(line.values[index]))
        largest = std::max(largest, magnitude(line.values[index]) / sqrt_diagonal_[index]);
    }
    return largest / sqrt_diagonal_[k];
  }

  void step(Index k) {
    eliminate(k, a_, upper_, lower_, row_);
    eliminate(k, columns_, lower_, upper_, column_);
    // A floor of 1% of the drop tolerance perturbs A less than dropping does. The bound ε^¾ limits
    // the growth of the factors when the tolerance is tiny.
    const double least = std::max(rule_.tolerance / 100, std::pow(kEpsilon<T>, 0.75));
    // A pivot that is small beside its own line would let the entries grow. Of the powers of ten,
    // this bound did best on hard matrices from the SuiteSparse collection.
    constexpr double kMostGrowth = 1e4;
    const double stable =
        std::sqrt(largest_beside(k, row_) * largest_beside(k, column_)) / kMostGrowth;
    pivots_[k] = safe_pivot(k, row_.values[k], std::max(least, stable));
    const auto discard = [](Index /*index*/, double /*size*/) {};
    keep_large(k, magnitude(pivots_[k]), row_, upper_, discard);
    keep_large(k, magnitude(pivots_[k]), column_, lower_, discard);
    upper_.end_step(k);
    lower_.end_step(k);
  }

  /// The Hermitian step computes only L. Dropping an entry v at (j, k) adds |v|·ratio to pivot k
  /// and |v| / ratio to pivot j, where ratio = √(aₖₖ / aⱼⱼ). The perturbation is then semidefinite,
  /// so a definite matrix cannot break down. This is known as the Ajiz-Jennings modification. Until
  /// step j, pivots_[j] accumulates these additions.
  void hermitian_step(Index k) {
    eliminate(k, columns_, lower_, lower_, column_);
    a_.each_entry(k, [&](Index j, T value) {
      if (j == k) pivots_[k] += value;
    });
    T pivot(real_part(pivots_[k] + column_.values[k]));
    keep_large(k, magnitude(pivot), column_, lower_, [&](Index index, double size) {
      const double ratio = sqrt_diagonal_[k] / sqrt_diagonal_[index];
      pivot += from_parts<T>(rule_.sign * size * ratio, 0);
      pivots_[index] += from_parts<T>(rule_.sign * size / ratio, 0);
    });
    pivots_[k] = safe_pivot(k, pivot, 16 * kEpsilon<T>);
    lower_.end_step(k);
  }

  [[nodiscard]] HostCsr<T> joined() const {
    return bucket_entries<T>(order_, [&](auto add) {
      for (Index k = 0; k < order_; ++k) {
        if (k % 1024 == 0) check_for_stop();
        add(k, k, pivots_[k]);
        lower_.stored.each_entry(k, [&](Index i, T value) {
          add(i, k, value / pivots_[k]);
          if (rule_.sign != 0) add(k, i, conjugate(value));
        });
        if (rule_.sign == 0)
          upper_.stored.each_entry(k, [&](Index j, T value) { add(k, j, value); });
      }
    });
  }

  const HostCsr<T>& a_;
  DropRule rule_;
  Index order_;
  HostCsr<T> columns_;  ///< The columns of A's strict lower triangle.
  std::vector<double> sqrt_diagonal_;
  std::vector<T> pivots_;
  FactorLines<T> upper_;
  FactorLines<T> lower_;
  SparseAccumulator<T> row_;
  SparseAccumulator<T> column_;
};

}  // namespace

template <class T>
std::optional<HostCsr<T>> factor_by_threshold(const HostCsr<T>& a, const DropRule& rule) {
  return Crout<T>(a, rule).run();
}

#define STRAKE_INSTANTIATE(T) \
  template std::optional<HostCsr<T>> factor_by_threshold(const HostCsr<T>&, const DropRule&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
