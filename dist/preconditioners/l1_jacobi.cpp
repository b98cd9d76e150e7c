// ℓ₁-Jacobi: M = ±diag(Σⱼ |aᵢⱼ|), with the sign of the diagonal of A. For a Hermitian definite A,
// Gershgorin's theorem puts the spectrum of M⁻¹A in (0, 1], so as a smoother it needs no damping.
// docs/extending.md walks through this file as the example of a new preconditioner.
#include "dist/preconditioners/node.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/sparse/diagonal.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

template <class T>
class L1Jacobi final : public SolverNode<T> {
 public:
  explicit L1Jacobi(const NodeInput<T>& input)
      : problem_(input.problem), inverse_(problem_.space.template vector<T>()) {}

  SetUpResult update() override {
    Inspection<T>& inspection = problem_.inspection();
    const double sign = inspection.diagonal.sign < 0 ? -1 : 1;
    Buffer<T> sums = problem_.space.template vector<T>();
    problem_.space.each(ScaleResidual<T>{sign, inspection.sizes().values.data(), sums.data()});
    problem_.space.communicator().check_errors();
    if (problem_.space.totals(InvertDiagonal<T>{sums.data(), inverse_.data()})[0] == 0) return {};
    return {.obstacle = Obstacle{Status::zero_pivot,
                                 "l1-jacobi cannot invert the sum of a row, which is empty or out "
                                 "of range; try the preconditioner none",
                                 {}}};
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    for (Count j = 0; j < x.columns; ++j)
      problem_.space.each(MultiplyElements<T>{inverse_.data(), x[j], y[j]});
  }

  [[nodiscard]] Report::Plan describe() const override { return {"", "l1-jacobi", "", {}}; }

 private:
  Problem<T>& problem_;
  Buffer<T> inverse_;
};

}  // namespace

NodeKind l1_jacobi_kind() { return kind_with<L1Jacobi>({.name = "l1-jacobi"}); }

}  // namespace strake::detail
