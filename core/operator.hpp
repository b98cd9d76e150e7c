#pragma once

#include "kernels/scalar.hpp"

namespace strake::detail {

/// Columns of this rank's rows, in device memory that someone else owns.
template <class T>
struct Block {
  T* data;
  Count columns = 1;
  Count stride = 0;

  [[nodiscard]] T* column(Count j) const { return data + j * stride; }
};

/// A linear map. Its calls only enqueue work: they neither allocate nor wait for the device.
template <class T>
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  virtual void apply(Block<const T> x, Block<T> y) = 0;
};

/// The matrix of a system, with the fused products that the solvers want.
template <class T>
class SystemOperator : public Operator<T> {
 public:
  /// y = A·x, and this rank's part of wᴴy in `dot`.
  virtual void apply_and_dot(const T* x, T* y, const T* w, double* dot) = 0;
  /// r = b − A·x for A as it was given, free of cancellation: "converged" rests on this.
  virtual void residual(const Wide<T>* b, const T* x, Wide<T>* r) = 0;
  /// y = |A|·|x|
  virtual void apply_magnitudes(const T* x, Wide<T>* y) = 0;
};

template <class T>
class Preconditioner : public Operator<T> {
 public:
  /// A method may fuse a diagonal matrix into its own kernels. All ranks answer alike.
  [[nodiscard]] virtual bool is_diagonal() const { return false; }
  [[nodiscard]] virtual const T* diagonal() const { return nullptr; }
  /// Whether it takes so many kernels that a look from the host costs little beside them.
  [[nodiscard]] virtual bool is_heavy() const { return false; }
};

}  // namespace strake::detail
