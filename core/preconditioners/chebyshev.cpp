#include "kernels/preconditioners/chebyshev.hpp"

#include <utility>

#include "core/options/table.hpp"
#include "core/preconditioners/chebyshev_weights.hpp"
#include "core/preconditioners/diagonal.hpp"

namespace strake::detail {
namespace {

/// z = p(D⁻¹A)·D⁻¹r, for the p of that degree which makes 1 − λ·p(λ) least on an interval. Each
/// degree costs a product, and no sum.
template <class T>
class Chebyshev final : public Preconditioner<T> {
 public:
  Chebyshev(const PreconditionerInput<T>& input, Buffer<T> inverse_diagonal, int degree,
            Interval interval)
      : space_(input.space),
        matrix_(input.matrix),
        weights_(chebyshev_weights(interval, degree + 1)),
        inverse_diagonal_(std::move(inverse_diagonal)) {}

  void reserve(int columns) override {
    matrix_.reserve(columns);
    product_ = {space_.device(), space_.size(), columns};
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    for (std::size_t step = 0; step < weights_.size(); ++step) {
      if (step > 0) matrix_.apply(y, product_);
      for (Count j = 0; j < x.columns; ++j) {
        space_.each(ChebyshevStep<T>{static_cast<Real<T>>(weights_[step]), inverse_diagonal_.data(),
                                     x[j], step > 0 ? product_[j] : nullptr, y[j]});
      }
    }
  }

 private:
  VectorSpace& space_;
  SystemOperator<T>& matrix_;
  std::vector<double> weights_;
  Buffer<T> inverse_diagonal_;
  MultiVector<T> product_;
};

}  // namespace

template <class T>
BuiltPreconditioner<T> make_chebyshev(const PreconditionerInput<T>& input) {
  Buffer<T> inverse;
  const std::optional<Count> zero_pivot = invert_diagonal(input, inverse);
  if (input.space.communicator().any(zero_pivot.has_value())) return {nullptr, zero_pivot};
  const int degree = whole_option(input.options, "degree");
  const Interval estimate = estimate_spectrum<T>(input.space, input.matrix, input.diagonal.data(),
                                                 input.first_row, {.steps = 12});
  // The eigenvalues average 1. The polynomial soars above its interval, so that gets a margin; far
  // below 1 / degree² of it, no polynomial of this degree can tell eigenvalues apart.
  const double most = 1.05 * std::max(estimate.most, 1.0);
  const double least =
      std::min(std::max(estimate.least, most / (10 * (degree + 1) * (degree + 1))), 1.0);
  return {std::make_unique<Chebyshev<T>>(input, std::move(inverse), degree, Interval{least, most}),
          {}};
}

STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_chebyshev)

}  // namespace strake::detail
