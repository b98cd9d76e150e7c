#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "core/block_exchange.hpp"
#include "core/formats/storage.hpp"
#include "dist/amg/node_pattern.hpp"
#include "kernels/amg/cycle.hpp"

namespace strake::detail {

/// One matrix of the cycle: scaled, rounded to S, and stored for fast products. Its pattern must
/// outlive it.
template <class S>
class CycleMatrix {
 public:
  explicit CycleMatrix(const NodePattern& pattern) : pattern_(&pattern) {}

  [[nodiscard]] const NodePattern& pattern() const { return *pattern_; }
  /// Of a vector that it multiplies, with the ghosts.
  [[nodiscard]] Count operand_size() const {
    return Count{pattern_->columns.size()} * pattern_->layout.width;
  }

  /// The first call also chooses the storage.
  void set_values(const Wide<S>* values, LevelScaling<Wide<S>> rows, LevelScaling<Wide<S>> columns);

  /// Makes ready to multiply that vector; see Refill.
  void bind(S* operand);
  void unbind_last() { refills_.pop_back(); }
  /// Unbinds all, and makes ready for blocks of that width.
  void reserve(int columns);

  /// Brings the ghosts of kernel.x, and runs the kernel on each row.
  template <class K>
  void each_row(const K& kernel) const {
    for (const auto& [operand, refill] : refills_) {
      if (operand == kernel.x) refill();
    }
    run(1, [&](Count /*only*/) { return kernel; });
  }
  /// The same with the kernel make(column) for each column of `operand`.
  template <class Make>
  void each_row(MultiVectorView<S> operand, Make make) {
    if (!exchange_) return each_row(make(0));
    exchange_->start(operand);
    exchange_->finish(operand.from_row(Count{pattern_->columns.own()} * pattern_->layout.width));
    run(operand.columns, make);
  }

 private:
  [[nodiscard]] BlockView<S> blocks() const;

  template <class Make>
  void run(Count columns, Make make) const {
    if (pattern_->layout.rows == 0) return;
    storage_ ? storage_->each_row(columns, make)
             : for_each_row(pattern_->device(), blocks(), columns, make);
  }

  const NodePattern* pattern_;
  Buffer<S> values_;
  std::optional<Storage<S>> storage_;  ///< Unless it has blocks.
  std::vector<std::pair<const S*, Refill>> refills_;
  std::optional<BlockExchange<S>> exchange_;  ///< For several columns.
};

}  // namespace strake::detail
