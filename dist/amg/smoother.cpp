#include "dist/amg/smoother.hpp"

#include <numbers>

#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Multiplies vectors that have no room for ghosts.
template <class S>
class LevelProduct final : public Operator<S> {
 public:
  explicit LevelProduct(CycleMatrix<S>& matrix)
      : matrix_(matrix),
        operand_(matrix.pattern().device(),
                 matrix.pattern().runtime().comm().size() > 1 ? matrix.operand_size() : 0) {
    matrix_.bind(operand_.data());
  }
  ~LevelProduct() override { matrix_.unbind_last(); }

  void apply(MultiVectorView<const S> x, MultiVectorView<S> y) override {
    if (operand_.size() > 0) {
      for_each(matrix_.pattern().device(), matrix_.pattern().scalar_rows(),
               Copy<S>{x.data, operand_.data()});
      x.data = operand_.data();
    }
    matrix_.each_row(Combine<S>{x.data, 1, nullptr, 0, nullptr, y.data});
  }

 private:
  CycleMatrix<S>& matrix_;
  Buffer<S> operand_;
};

}  // namespace

template <class S>
Interval spectrum_of(CycleMatrix<S>& matrix) {
  constexpr double kMargin = 1.1;
  const NodePattern& pattern = matrix.pattern();
  LevelProduct<S> product(matrix);
  VectorSpace space(pattern.device(), pattern.runtime().communicator(), pattern.scalar_rows());
  const Count first_row = pattern.columns.numbering().first * pattern.layout.height;
  // With fewer values, a GPU takes all the steps sooner than the host could look at a few.
  constexpr Count kValuesWorthALook = 1 << 23;
  LanczosEffort effort{.steps = 10};
  if (pattern.device().backend() == Backend::cpu || pattern.total_values() > kValuesWorthALook)
    effort.enough = 1 / kMargin;
  const Interval estimate = estimate_spectrum<S>(space, product, nullptr, first_row, effort);
  return {estimate.least, estimate.most > 0 ? std::min(kMargin * estimate.most, 1.0) : 1};
}

int chebyshev_steps(std::size_t depth, bool has_large_aggregates) {
  // Steps are cheap on the coarse levels, and there they keep the iterations from growing.
  if (depth > 1) return kMostSteps;
  return depth == 1 || has_large_aggregates ? 2 : 1;
}

std::vector<double> chebyshev_weights(Interval spectrum, int steps, bool is_alone) {
  const double share = 0.25 / steps;
  const double least =
      std::clamp(is_alone ? spectrum.least : 0, share * spectrum.most, spectrum.most);
  std::vector<double> weights(steps);
  for (int step = 0; step < steps; ++step) {
    const double node = std::cos(std::numbers::pi * (step + 0.5) / steps);
    weights[step] = 2 / (spectrum.most + least + (spectrum.most - least) * node);
  }
  return weights;
}

std::vector<double> jacobi_weights(std::size_t depth, bool is_alone) {
  if (is_alone) return std::vector(kMostSteps, 1.0);
  return depth == 0 ? std::vector{1.4} : std::vector(depth == 1 ? 3 : kMostSteps, 1.2);
}

#define STRAKE_INSTANTIATE(S) template Interval spectrum_of(CycleMatrix<S>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
