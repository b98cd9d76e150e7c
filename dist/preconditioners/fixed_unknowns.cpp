// A preconditioner for A = [D B; C K], whose first unknowns are fixed, from one for K. It is the
// block LU solve that neglects C·D⁻¹·B beside K:
//
//     y₂ = K̃⁻¹·(x₂ − C·D⁻¹·x₁)      y₁ = D⁻¹·(x₁ − B·y₂)
//
// dist/problem/fixed_unknowns.hpp explains the blocks. Aᴴ has the same form, with Cᴴ in place of B.
#include "dist/problem/fixed_unknowns.hpp"

#include "dist/preconditioners/builder.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

template <class T>
class FixedUnknownsNode final : public WrapperNode<T> {
 public:
  FixedUnknownsNode(Problem<T>& problem, std::unique_ptr<SolverNode<T>> inner, bool is_lifted)
      : device_(problem.space.device()), is_lifted_(is_lifted), forward_{&problem} {
    this->inner_ = std::move(inner);
  }

  SetUpResult update() override { return this->inner_->update(); }
  void prepare_adjoint() override {
    backward_.problem = &forward_.problem->adjoint();
    this->inner_->prepare_adjoint();
  }

  void reserve(int columns) override {
    this->inner_->reserve(columns);
    for (Direction* direction : {&forward_, &backward_}) {
      if (direction->problem == nullptr || !direction->problem->fixed()->depends_on_free())
        continue;
      direction->exchange.emplace(direction->problem->matrix.halo, columns, 1,
                                  HaloDirections::forward);
    }
    if (is_lifted_) return;
    operand_ = {device_, forward_.problem->space.size(), columns};
    image_ = forward_.problem->space.template vector<T>();
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { solve(forward_, x, y); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    solve(backward_, x, y);
  }

  /// If x₁ and B are zero, y₁ is zero too, so any diagonal will do in the fixed rows.
  [[nodiscard]] bool is_diagonal() const override {
    return is_lifted_ && !forward_.problem->fixed()->depends_on_free() &&
           this->inner_->is_diagonal();
  }
  [[nodiscard]] const T* diagonal() const override {
    return is_diagonal() ? this->inner_->diagonal() : nullptr;
  }
  [[nodiscard]] Report::Plan describe() const override {
    return this->describe_around(
        "fixed-unknowns", fmt::format("{} solved exactly", forward_.problem->fixed()->count()));
  }

 private:
  struct Direction {
    Problem<T>* problem = nullptr;
    std::optional<HaloExchange<T>> exchange = {};  ///< For the product with B, unless that is zero.
  };

  void solve(Direction& direction, MultiVectorView<const T> x, MultiVectorView<T> y) {
    Problem<T>& problem = *direction.problem;
    const FixedUnknowns<T>& fixed = *problem.fixed();
    for (Count j = 0; j < x.columns && !is_lifted_; ++j) {
      problem.space.each(Copy<T>{x[j], operand_[j]});
      fixed.eliminate_columns(problem.product, operand_[j], y[j], image_.data());
    }
    apply_either<T>(*this->inner_, &direction == &backward_,
                    is_lifted_ ? x : MultiVectorView<const T>(operand_), y);
    for (Count j = 0; j < x.columns; ++j)
      problem.space.each(InvertFixedRows<T>{fixed.marks(), fixed.diagonal(), x[j], y[j]});
    if (!direction.exchange) return;

    const auto substitute = [&](const Csr<T>& block, bool is_local,
                                MultiVectorView<const T> operand) {
      for (Count j = 0; j < x.columns; ++j) {
        for_each(device_, block.rows(),
                 SubstituteIntoFixedRows<T>{block.view(), fixed.marks(), is_local, fixed.diagonal(),
                                            operand[j], y[j]});
      }
    };
    direction.exchange->start(y);
    substitute(problem.matrix.split.local, true, y);
    substitute(problem.matrix.split.halo, false, direction.exchange->finish());
  }

  Device& device_;
  bool is_lifted_;
  Direction forward_;
  Direction backward_;
  MultiVector<T> operand_;
  Buffer<T> image_;
};

}  // namespace

template <class T>
std::unique_ptr<SolverNode<T>> make_fixed_unknowns_node(Problem<T>& problem,
                                                        std::unique_ptr<SolverNode<T>> inner,
                                                        bool is_lifted) {
  return std::make_unique<FixedUnknownsNode<T>>(problem, std::move(inner), is_lifted);
}

#define STRAKE_INSTANTIATE(T)                                       \
  template std::unique_ptr<SolverNode<T>> make_fixed_unknowns_node( \
      Problem<T>&, std::unique_ptr<SolverNode<T>>, bool);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
