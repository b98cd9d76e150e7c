// The V-cycle, in the precision of S.
#pragma once

#include <deque>

#include "dist/amg/balancing.hpp"
#include "dist/amg/coarsening.hpp"
#include "dist/amg/cycle_matrix.hpp"

namespace strake::detail {

/// A hierarchy fills it level by level, and may do so again with new values. The patterns must
/// outlive it, and all calls are collective.
template <class S>
class Cycle {
 public:
  using W = Wide<S>;

  explicit Cycle(Padding padding) : padding_(padding) {}

  /// False if the scales span more than single precision has room for.
  bool set_scaling(const NodePattern& pattern, const BalancedLevel<W>& finest);
  /// Returns the largest eigenvalue that the smoother allows for. A scalar level comes after its
  /// transfers.
  double set_level(std::size_t depth, const NodePattern& pattern, const BalancedLevel<W>& level,
                   bool is_last);
  void set_inverse(std::size_t depth, const NodePattern& pattern, const W* values);
  void set_transfers(std::size_t depth, const Coarsening& coarsening, Transfers<W> transfers,
                     const BalancedLevel<W>& fine, const BalancedLevel<W>& coarse);
  /// After the last level: makes room for blocks of that width.
  void reserve(int columns);

  /// T is S or W. Only enqueues work.
  template <class T>
  void apply(MultiVectorView<const T> r, MultiVectorView<T> z) {
    if constexpr (std::is_same_v<T, S>) {
      run({r, z, {nullptr}, {nullptr}});
    } else {
      run({{nullptr}, {nullptr}, r, z});
    }
  }

  /// See Multigrid.
  void run_from(std::size_t depth) { descend(depth, nullptr); }
  [[nodiscard]] double bytes_at(std::size_t depth) const;

 private:
  struct Level {
    explicit Level(const NodePattern& pattern) : matrix(pattern) {}

    CycleMatrix<S> matrix;  ///< The inverse, where there are no weights.
    std::vector<double> weights;
    MultiVector<S> b;
    std::array<MultiVector<S>, 2> x;
  };
  /// Between a level and the next.
  struct Link {
    CycleMatrix<S> restriction;
    CycleMatrix<S> interpolation;
  };

  /// The caller's vectors, in one precision or the other.
  struct Ends {
    MultiVectorView<const S> r;
    MultiVectorView<S> z;
    MultiVectorView<const W> wide_r;
    MultiVectorView<W> wide_z;
  };

  Level& level_at(std::size_t depth, const NodePattern& pattern);
  void run(const Ends& ends);
  /// Solves roughly for the level's b, and returns where the result is. With `ends`, its last step
  /// goes there instead.
  MultiVectorView<S> descend(std::size_t depth, const Ends* ends);
  /// y = old + feed·b + gain·(matrix·x), or the same into `ends`. A block with no data is zero.
  void combine(CycleMatrix<S>& matrix, MultiVectorView<S> x, double gain, MultiVectorView<S> b,
               double feed, MultiVectorView<S> old, MultiVectorView<S> y,
               const Ends* ends = nullptr);

  Padding padding_;
  Buffer<S> inward_;
  Buffer<S> outward_;
  double gain_ = 1;
  std::deque<Level> levels_;
  std::deque<Link> links_;
};

}  // namespace strake::detail
