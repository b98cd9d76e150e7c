#pragma once

#include "core/krylov/workspace.hpp"

namespace strake::detail {

/// An iterative method. It allocates in its constructor, and its calls only enqueue work. A
/// stopped column still goes through the operators, which must leave what conclude() reads as it
/// was.
class Method {
 public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  virtual void start() = 0;
  /// Enqueues the same work every time, and calls Control::end_step once on the device.
  virtual void step() = 0;
  virtual void conclude() = 0;
  /// Whether each iterate is nearer the solution than the last, even where its residual is larger.
  [[nodiscard]] virtual bool always_descends() const { return false; }
};

}  // namespace strake::detail
