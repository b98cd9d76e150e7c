#pragma once

#include "core/operator.hpp"
#include "core/vector_space.hpp"
#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// What the driver lends a method. The addresses never change, so steps can be recorded.
template <class T>
struct Workbench {
  VectorSpace& space;
  SystemOperator<T>& matrix;
  Preconditioner<T>* preconditioner;  ///< Null for the identity.
  Control* control;
  T* r;  ///< The right-hand side at start(); then the method's to overwrite.
  T* x;  ///< Zero at start(); the run's best iterate after conclude().
  int restart;

  /// Where precondition() leaves its result for `in`: no copy is made for the identity.
  [[nodiscard]] const T* preconditioned(const T* in, const Buffer<T>& out) const {
    return preconditioner != nullptr ? out.data() : in;
  }
  const T* precondition(const T* in, Buffer<T>& out) const {
    if (preconditioner != nullptr) preconditioner->apply({in}, {out.data()});
    return preconditioned(in, out);
  }
  /// The `out` of precondition().
  [[nodiscard]] Buffer<T> preconditioned_vector() const {
    return preconditioner != nullptr ? space.vector<T>() : Buffer<T>();
  }
};

/// An iterative method. It allocates in its constructor, and its calls only enqueue work.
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
};

}  // namespace strake::detail
