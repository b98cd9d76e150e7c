// Row weighting for badly scaled systems. A Krylov method measures its residual in a norm that the
// largest rows dominate. Where the rows' sizes differ by many orders of magnitude, it therefore
// runs on W·A, or on W·A·W if it needs a Hermitian matrix, with a diagonal W that equilibrates the
// rows. The preconditioner is scaled to match. The preconditioned matrix is then similar to the
// original one, so only the norm changes.
#pragma once

#include "core/operator.hpp"
#include "core/vector_space.hpp"
#include "kernels/sparse/row_sizes.hpp"

namespace strake::detail {

struct RowWeights {
  const double* values;
  bool scales_columns;  ///< A method then solves for W⁻¹x.
};

template <class T>
class WeightedMatrix final : public SystemOperator<T> {
 public:
  WeightedMatrix(VectorSpace& space, SystemOperator<T>& matrix, RowWeights weights)
      : space_(space), matrix_(matrix), weights_(weights) {}

  void reserve(int columns) override {
    matrix_.reserve(columns);
    if (weights_.scales_columns) operand_ = {space_.device(), space_.size(), columns};
  }
  [[nodiscard]] bool is_recordable() const override { return matrix_.is_recordable(); }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    for (Count j = 0; j < x.columns && weights_.scales_columns; ++j) weigh(x[j], operand_[j]);
    matrix_.apply(weights_.scales_columns ? MultiVectorView<const T>(operand_) : x, y);
    for (Count j = 0; j < x.columns; ++j) weigh(y[j], y[j]);
  }
  void apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y, MultiVectorView<const T> w,
                     double* dots) override {
    apply(x, y);
    for (Count j = 0; j < x.columns; ++j)
      reduce(space_.device(), space_.size(), Dot<T>{w[j], y[j]}, dots + j * kParts<T>);
  }

  // These two take b and x unweighted, and apply W only to their result.
  void residual(const Wide<T>* b, const T* x, Wide<T>* r) override {
    matrix_.residual(b, x, r);
    weigh(r, r);
  }
  void apply_magnitudes(const T* x, Wide<T>* y) override {
    matrix_.apply_magnitudes(x, y);
    weigh(y, y);
  }

  /// y = W·x
  template <class V>
  void weigh(const V* x, V* y) {
    space_.each(ScaleRows<V>{weights_.values, false, x, y});
  }
  /// Converts the vector that a method has solved for into the unknowns of the unweighted system.
  void restore_units(T* x) {
    if (weights_.scales_columns) weigh(x, x);
  }

 private:
  VectorSpace& space_;
  SystemOperator<T>& matrix_;
  RowWeights weights_;
  MultiVector<T> operand_;
};

/// M⁻¹·W⁻¹, or W⁻¹·M⁻¹·W⁻¹. A null `inner` stands for the identity.
template <class T>
class WeightedPreconditioner final : public Preconditioner<T> {
 public:
  WeightedPreconditioner(VectorSpace& space, Preconditioner<T>* inner, RowWeights weights)
      : space_(space), inner_(inner), weights_(weights) {}

  void reserve(int columns) override {
    if (inner_ == nullptr) return;
    inner_->reserve(columns);
    operand_ = {space_.device(), space_.size(), columns};
  }
  [[nodiscard]] bool is_recordable() const override {
    return inner_ == nullptr || inner_->is_recordable();
  }
  [[nodiscard]] bool is_heavy() const override { return inner_ != nullptr && inner_->is_heavy(); }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    divide(x, inner_ != nullptr ? MultiVectorView<T>(operand_) : y);
    if (inner_ != nullptr) inner_->apply(operand_, y);
    if (weights_.scales_columns) divide(y, y);
  }

 private:
  void divide(MultiVectorView<const T> x, MultiVectorView<T> y) {
    for (Count j = 0; j < x.columns; ++j)
      space_.each(ScaleRows<T>{weights_.values, true, x[j], y[j]});
  }

  VectorSpace& space_;
  Preconditioner<T>* inner_;
  RowWeights weights_;
  MultiVector<T> operand_;
};

}  // namespace strake::detail
