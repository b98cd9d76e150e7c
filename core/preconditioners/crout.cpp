// Crout's order: step k makes row k of U and column k of L from the earlier ones. Unlike
// elimination by rows it treats both alike, so a Hermitian matrix gets Hermitian factors.
#include "core/preconditioners/crout.hpp"

#include <algorithm>
#include <utility>

namespace strake::detail {
namespace {

constexpr Index kNone = -1;

/// The rows of U or the columns of L·D, without the diagonal. Each line waits in a list at its next
/// index, so that a step finds the lines which reach it.
template <class T>
class Lines {
 public:
  explicit Lines(Index order) : cursors_(order), heads_(order, kNone), links_(order) {}

  /// Calls visit(line, its value at k) for the lines that have one.
  template <class Visit>
  void each_at(Index k, Visit visit) const {
    for (Index line = heads_[k]; line != kNone; line = links_[line])
      visit(line, stored.values[cursors_[line]]);
  }

  /// Calls visit(index, value) for what is left of a line.
  template <class Visit>
  void each_ahead(Index line, Visit visit) const {
    const Index end = stored.offsets[line + 1];
    for (Index e = cursors_[line]; e < end; ++e) visit(stored.columns[e], stored.values[e]);
  }

  /// Closes line k, and moves the others past k.
  void end_step(Index k) {
    cursors_[k] = stored.offsets.back();
    stored.end_row();
    enlist(k);
    for (Index line = heads_[k]; line != kNone;) {
      const Index next = links_[line];
      ++cursors_[line];
      enlist(line);
      line = next;
    }
  }

  HostCsr<T> stored;

 private:
  void enlist(Index line) {
    if (cursors_[line] < stored.offsets[line + 1])
      links_[line] = std::exchange(heads_[stored.columns[cursors_[line]]], line);
  }

  std::vector<Index> cursors_;
  std::vector<Index> heads_;
  std::vector<Index> links_;
};

/// A line in the making.
template <class T>
struct Accumulator {
  explicit Accumulator(Index order) : values(order), steps(order, kNone) {}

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
  std::vector<Index> steps;  ///< In which each value was last begun.
  std::vector<Index> indices;
};

template <class T>
class Crout {
 public:
  Crout(const HostCsr<T>& a, const DropRule& rule)
      : a_(a),
        rule_(rule),
        order_(a.rows()),
        roots_(order_),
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
    for (Index i = 0; i < order_; ++i) roots_[i] = std::sqrt(size_of_row(i));
  }

  std::optional<HostCsr<T>> run() && {
    for (Index k = 0; k < order_; ++k) {
      rule_.sign != 0 ? hermitian_step(k) : step(k);
      const Count upper = (rule_.sign != 0 ? lower_ : upper_).stored.entries();
      if (order_ + upper + lower_.stored.entries() > rule_.most_entries) return {};
    }
    return joined();
  }

 private:
  /// Its diagonal entry or, if that is no measure of the row, its largest.
  [[nodiscard]] double size_of_row(Index i) const {
    double diagonal = 0;
    double largest = 0;
    a_.each_entry(i, [&](Index j, T value) {
      if (j == i) diagonal = magnitude(value);
      largest = std::max(largest, magnitude(value));
    });
    if (diagonal > (rule_.sign != 0 ? 0 : kEpsilon<float> * largest)) return diagonal;
    return largest > 0 ? largest : 1;
  }

  /// Subtracts the `earlier` lines, each weighed by its partner's value at k.
  void eliminate(Index k, const HostCsr<T>& given, const Lines<T>& earlier,
                 const Lines<T>& partners, Accumulator<T>& line) const {
    line.indices.clear();
    line.add(k, k, T{});
    given.each_entry(k, [&](Index index, T value) {
      if (index >= k) line.add(k, index, value);
    });
    partners.each_at(k, [&](Index i, T partner) {
      const T factor = -((&earlier == &partners ? conjugate(partner) : partner) / pivots_[i]);
      earlier.each_ahead(i, [&](Index index, T value) { line.add(k, index, factor * value); });
    });
  }

  /// Stores what is large enough, and calls drop(index, size) for the rest.
  template <class Drop>
  void keep_large(Index k, double pivot_size, Accumulator<T>& line, Lines<T>& lines,
                  Drop drop) const {
    const double scale = rule_.tolerance * std::sqrt(pivot_size);
    std::erase_if(line.indices, [&](Index index) {
      if (index == k) return true;
      const double size = magnitude(line.values[index]);
      if (size > scale * roots_[index] && is_finite(line.values[index])) return false;
      drop(index, size);
      return true;
    });
    std::ranges::sort(line.indices);
    for (const Index index : line.indices) lines.stored.append(index, line.values[index]);
  }

  /// With no exchange of rows, a pivot that has cancelled must be replaced.
  [[nodiscard]] T safe_pivot(Index k, T pivot, double least_share) const {
    const double least = least_share * roots_[k] * roots_[k];
    const double size = magnitude(pivot);
    if (size >= least && is_finite(pivot)) return pivot;
    if (rule_.sign != 0 || !(size > 0) || !is_finite(pivot))
      return from_parts<T>(rule_.sign < 0 ? -least : least, 0);
    return static_cast<T>(least / size * widen(pivot));
  }

  void step(Index k) {
    eliminate(k, a_, upper_, lower_, row_);
    eliminate(k, columns_, lower_, upper_, column_);
    const double least = std::max(rule_.tolerance / 100, std::pow(kEpsilon<T>, 0.75));
    pivots_[k] = safe_pivot(k, row_.values[k], least);
    const auto forget = [](Index /*index*/, double /*size*/) {};
    keep_large(k, magnitude(pivots_[k]), row_, upper_, forget);
    keep_large(k, magnitude(pivots_[k]), column_, lower_, forget);
    upper_.end_step(k);
    lower_.end_step(k);
  }

  /// Until its step, a pivot gathers what has been dropped from its row.
  void hermitian_step(Index k) {
    eliminate(k, columns_, lower_, lower_, column_);
    a_.each_entry(k, [&](Index j, T value) {
      if (j == k) pivots_[k] += value;
    });
    T pivot(real_part(pivots_[k] + column_.values[k]));
    keep_large(k, magnitude(pivot), column_, lower_, [&](Index index, double size) {
      const double ratio = roots_[k] / roots_[index];
      pivot += from_parts<T>(rule_.sign * size * ratio, 0);
      pivots_[index] += from_parts<T>(rule_.sign * size / ratio, 0);
    });
    pivots_[k] = safe_pivot(k, pivot, 16 * kEpsilon<T>);
    lower_.end_step(k);
  }

  [[nodiscard]] HostCsr<T> joined() const {
    return bucket_entries<T>(order_, [&](auto add) {
      for (Index k = 0; k < order_; ++k) {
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
  HostCsr<T> columns_;  ///< Of A, below the diagonal.
  std::vector<double> roots_;
  std::vector<T> pivots_;
  Lines<T> upper_;
  Lines<T> lower_;
  Accumulator<T> row_;
  Accumulator<T> column_;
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
