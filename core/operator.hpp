#pragma once

#include "core/multivector.hpp"

/// Instantiates a method's factory, whose type is Signature<T>, for the four scalars.
#define STRAKE_INSTANTIATE_FACTORY(Signature, factory)        \
  template Signature<float> factory<float>;                   \
  template Signature<double> factory<double>;                 \
  template Signature<Complex<float>> factory<Complex<float>>; \
  template Signature<Complex<double>> factory<Complex<double>>;

namespace strake::detail {

/// A linear map on distributed vectors. Applying it only enqueues work: that neither allocates nor
/// waits for the device, unless is_recordable() is false.
template <class T>
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// Collective. Allocates for multivectors of that width, which is the only one that apply() then
  /// takes, and voids any recording. The ranks must check for errors before they use it.
  virtual void reserve(int /*columns*/) {}
  virtual void apply(MultiVectorView<const T> x, MultiVectorView<T> y) = 0;
  /// False if applying it involves the host, as a caller's function or MUMPS does.
  [[nodiscard]] virtual bool is_recordable() const { return true; }
};

/// The matrix of a system, with the fused products that the solvers need. It takes one column
/// whatever is reserved.
template <class T>
class SystemOperator : public Operator<T> {
 public:
  /// y = A·x, and this rank's part of each column's wᴴy in `dots`.
  virtual void apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y,
                             MultiVectorView<const T> w, double* dots) = 0;
  /// r = b − A·x for A as it was given, free of cancellation. The status converged rests on this.
  virtual void residual(const Wide<T>* b, const T* x, Wide<T>* r) = 0;
  /// y = |A|·|x|
  virtual void apply_magnitudes(const T* x, Wide<T>* y) = 0;
};

/// An approximate inverse: apply() gives y = M⁻¹x.
template <class T>
class Preconditioner : public Operator<T> {
 public:
  /// A method may fuse a diagonal M⁻¹ into its own kernels. All ranks answer alike.
  [[nodiscard]] virtual bool is_diagonal() const { return false; }
  /// That diagonal, or null for ones.
  [[nodiscard]] virtual const T* diagonal() const { return nullptr; }
  /// Whether it takes so many kernels that a look from the host costs little beside them.
  [[nodiscard]] virtual bool is_heavy() const { return false; }

  /// Collective. Builds what apply_adjoint() needs, and comes before reserve().
  virtual void prepare_adjoint() {}
  /// y = M⁻ᴴx. The default suits a Hermitian M.
  virtual void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) {
    this->apply(x, y);
  }
};

}  // namespace strake::detail
