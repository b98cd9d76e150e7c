#pragma once

#include <optional>
#include <utility>
#include <vector>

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

  /// Brings the ghosts of kernel.x, and runs the kernel on each row.
  template <class K>
  void each_row(const K& kernel) const {
    for (const auto& [operand, refill] : refills_) {
      if (operand == kernel.x) refill();
    }
    if (pattern_->layout.rows == 0) return;
    storage_ ? storage_->each_row(kernel) : for_each_row(pattern_->device(), blocks(), kernel);
  }

 private:
  [[nodiscard]] BlockView<S> blocks() const;

  const NodePattern* pattern_;
  Buffer<S> values_;
  std::optional<Storage<S>> storage_;  ///< Unless it has blocks.
  std::vector<std::pair<const S*, Refill>> refills_;
};

}  // namespace strake::detail
