// The Chebyshev preconditioner: M⁻¹ = p(D⁻¹A)·D⁻¹, for the polynomial p of a given degree that
// makes 1 − λ·p(λ) least on an interval around the spectrum of D⁻¹A. Each degree costs a product,
// and no sum. core/preconditioners/chebyshev_weights.hpp has the iteration and its source.
#include "kernels/preconditioners/chebyshev.hpp"

#include "core/preconditioners/chebyshev_weights.hpp"
#include "dist/preconditioners/diagonal.hpp"

namespace strake::detail {
namespace {

template <class T>
class Chebyshev final : public SolverNode<T> {
 public:
  explicit Chebyshev(const NodeInput<T>& input)
      : degree_(whole_option(input.options, "degree")), forward_{&input.problem} {
    input.problem.store_as(StorageChoice::automatic);
  }

  SetUpResult update() override {
    Problem<T>& problem = *forward_.problem;
    if (auto obstacle = invert_diagonal(problem, "chebyshev", forward_.inverse_diagonal))
      return {.obstacle = obstacle};
    weights_ = chebyshev_weights(choose_interval(problem), degree_ + 1);
    if (backward_.problem != nullptr) prepare_adjoint();
    return {};
  }

  /// The weights are real, so the adjoint is the same polynomial for Aᴴ.
  void prepare_adjoint() override {
    backward_.problem = &forward_.problem->adjoint();
    backward_.problem->store_as(StorageChoice::automatic);
    invert_diagonal(*backward_.problem, "chebyshev", backward_.inverse_diagonal);
  }

  void reserve(int columns) override {
    forward_.problem->product.reserve(columns);
    if (backward_.problem != nullptr) backward_.problem->product.reserve(columns);
    const VectorSpace& space = forward_.problem->space;
    image_ = {space.device(), space.size(), columns};
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { iterate(forward_, x, y); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    iterate(backward_, x, y);
  }
  [[nodiscard]] bool multiplies() const override { return true; }
  [[nodiscard]] Report::Plan describe() const override {
    return {"", "chebyshev", fmt::format("degree {}", degree_), {}};
  }

 private:
  struct Direction {
    Problem<T>* problem = nullptr;
    Buffer<T> inverse_diagonal = {};
  };

  Interval choose_interval(Problem<T>& problem) const {
    // Lanczos finds the top of the spectrum to a few per cent in a dozen steps. The polynomial
    // grows fast above its interval, so the top gets a margin of that size.
    constexpr int kLanczosSteps = 12;
    constexpr double kMargin = 1.05;
    const Interval estimate = estimate_spectrum<T>(
        problem.space, problem.product, problem.inspection().diagonal.entries.data(),
        problem.matrix.first_row(), {.steps = kLanczosSteps});
    // The eigenvalues of D⁻¹A have the mean 1, so the interval must hold that. Far below 1 /
    // degree² of the top, no polynomial of this degree can tell eigenvalues apart.
    const double most = kMargin * std::max(estimate.most, 1.0);
    const double resolved = most / (10 * (degree_ + 1) * (degree_ + 1));
    return {std::min(std::max(estimate.least, resolved), 1.0), most};
  }

  void iterate(Direction& direction, MultiVectorView<const T> x, MultiVectorView<T> y) {
    for (std::size_t step = 0; step < weights_.size(); ++step) {
      if (step > 0) direction.problem->product.apply(y, image_);
      for (Count j = 0; j < x.columns; ++j) {
        direction.problem->space.each(ChebyshevStep<T>{static_cast<Real<T>>(weights_[step]),
                                                       direction.inverse_diagonal.data(), x[j],
                                                       step > 0 ? image_[j] : nullptr, y[j]});
      }
    }
  }

  int degree_;
  std::vector<double> weights_;
  Direction forward_;
  Direction backward_;
  MultiVector<T> image_;
};

}  // namespace

NodeKind chebyshev_kind() {
  return kind_with<Chebyshev>(
      {.name = "chebyshev",
       .options = {{.name = "degree",
                    .kind = OptionKind::integer,
                    .default_value = "3",
                    .least = 1,
                    .most = 100,
                    .help = "The products with the matrix in each use of chebyshev"}}});
}

}  // namespace strake::detail
