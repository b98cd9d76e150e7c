#pragma once

#include "core/krylov/unit_scaling.hpp"
#include "dist/partition/repartition.hpp"
#include "dist/problem/problem.hpp"

namespace strake::detail {

/// Applies a preconditioner to a caller's vectors, which may have any size and lie anywhere on the
/// device. The preconditioner itself works on buffers of this class, and so is recorded once.
template <class T>
class PreconditionerCall {
 public:
  /// Collective. `inverse` is reserved for one column, or null for the identity. `lifted` is the
  /// problem whose fixed rows it needs to be zero, and `repartition` the order that it works in;
  /// each may be null. All must outlive this.
  PreconditionerCall(VectorSpace& space, Preconditioner<T>* inverse, Problem<T>* lifted,
                     const Repartition<T>* repartition);

  /// Enqueues y = M⁻¹x.
  void operator()(const T* x, T* y);

 private:
  void enqueue();

  VectorSpace& space_;
  Preconditioner<T>* inverse_;
  Problem<T>* lifted_;
  const Repartition<T>* repartition_;
  UnitScaling<T> scaling_;
  Buffer<T> operand_;
  Buffer<T> result_;
  Buffer<T> image_;
  std::optional<HaloExchange<T>> bring_;
  std::optional<HaloExchange<T>> send_back_;
  Recording recording_;
};

}  // namespace strake::detail
