#pragma once

#include "core/krylov/workspace.hpp"

namespace strake::detail {

/// An iterative method. It allocates in its constructor, and its other calls only enqueue work. The
/// operators are still applied to a column that has stopped, so they must not overwrite anything
/// that conclude() reads.
class Method {
 public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  /// Starts a run from x = 0, with the right-hand sides in the workspace's r.
  virtual void start() = 0;
  /// Enqueues the same work every time, and calls Control::end_step once on the device.
  virtual void step() = 0;
  /// Ends a run, and leaves its best iterates in the workspace's x.
  virtual void conclude() = 0;
  /// Leaves the same in x in the middle of a run, which goes on once x has been restored.
  virtual void preview() { conclude(); }
  /// Whether every step reduces some norm of the error, even where the residual rises.
  [[nodiscard]] virtual bool always_descends() const { return false; }
};

}  // namespace strake::detail
