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
  /// After the last level.
  void connect();

  /// T is S or W. Only enqueues work.
  template <class T>
  void apply(const T* r, T* z) {
    if constexpr (std::is_same_v<T, S>) {
      run({r, nullptr, nullptr, nullptr}, {{}, padding_, outward_.data(), gain_, z, nullptr});
    } else {
      run({nullptr, r, nullptr, nullptr}, {{}, padding_, outward_.data(), gain_, nullptr, z});
    }
  }

 private:
  struct Level {
    explicit Level(const NodePattern& pattern) : matrix(pattern) {}

    CycleMatrix<S> matrix;  ///< The inverse, where there are no weights.
    std::vector<double> weights;
    Buffer<S> b;
    std::array<Buffer<S>, 2> x;
  };
  /// Between a level and the next.
  struct Link {
    CycleMatrix<S> restriction;
    CycleMatrix<S> interpolation;
  };

  Level& level_at(std::size_t depth, const NodePattern& pattern);
  void run(EnterCycle<S> enter, const LeaveCycle<S>& leave);
  /// Solves roughly for the level's b, and returns where the result is. With `leave`, its last step
  /// goes there instead.
  const S* descend(std::size_t depth, const LeaveCycle<S>* leave);

  Padding padding_;
  Buffer<S> inward_;
  Buffer<S> outward_;
  double gain_ = 1;
  std::deque<Level> levels_;
  std::deque<Link> links_;
  bool is_connected_ = false;
};

}  // namespace strake::detail
