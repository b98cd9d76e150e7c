// The preconditioners that are diagonal matrices: the identity, and Jacobi's M = diag(A).
#include "dist/preconditioners/diagonal.hpp"

#include <algorithm>

#include "kernels/sparse/diagonal.hpp"
#include "kernels/sparse/entrywise.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// A matrix whose squares would overflow or underflow gets a power of two in place of the identity.
/// That changes no rounding.
template <class T>
class Identity final : public SolverNode<T> {
 public:
  explicit Identity(const NodeInput<T>& input) : problem_(input.problem) {}

  SetUpResult update() override {
    VectorSpace& space = problem_.space;
    const auto norm_of = [&](const Buffer<T>& values) {
      return VectorSpace(space.device(), space.communicator(), values.size()).norm(values.data());
    };
    const double local = norm_of(problem_.matrix.split.local.values);
    const double size = std::max(local, norm_of(problem_.matrix.split.halo.values));
    constexpr int kRange = std::numeric_limits<Real<T>>::max_exponent;
    const int exponent = size > 0 ? std::clamp(std::ilogb(size), 2 - kRange, kRange - 2) : 0;
    // Below a quarter of the range, even the square of a product with the matrix is representable.
    is_scaled_ = std::abs(exponent) >= kRange / 4;
    entries_ = is_scaled_ ? space.vector<T>() : Buffer<T>();
    if (is_scaled_)
      space.each(Fill<T>{from_parts<T>(std::ldexp(1.0, -exponent), 0), entries_.data()});
    return {};
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    for (Count j = 0; j < x.columns; ++j) {
      is_scaled_ ? problem_.space.each(MultiplyElements<T>{entries_.data(), x[j], y[j]})
                 : problem_.space.each(Copy<T>{x[j], y[j]});
    }
  }
  [[nodiscard]] bool is_identity() const override { return !is_scaled_; }
  [[nodiscard]] bool is_diagonal() const override { return true; }
  [[nodiscard]] const T* diagonal() const override { return entries_.data(); }
  [[nodiscard]] Report::Plan describe() const override { return {"", "none", "", {}}; }

 private:
  Problem<T>& problem_;
  bool is_scaled_ = false;
  Buffer<T> entries_;
};

template <class T>
class Jacobi final : public SolverNode<T> {
 public:
  explicit Jacobi(const NodeInput<T>& input) : problem_(input.problem) {}

  SetUpResult update() override {
    SetUpResult result{.obstacle = invert_diagonal(problem_, "jacobi", inverse_)};
    if (conjugates_) prepare_adjoint();
    return result;
  }
  void prepare_adjoint() override {
    if (!kIsComplex<T>) return;
    conjugates_ = Buffer<T>::copy_of(problem_.space.device(), inverse_.data(), inverse_.size());
    problem_.space.each(Conjugate<T>{conjugates_->data()});
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    multiply(inverse_, x, y);
  }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    multiply(conjugates_ ? *conjugates_ : inverse_, x, y);
  }
  [[nodiscard]] bool is_diagonal() const override { return true; }
  [[nodiscard]] const T* diagonal() const override { return inverse_.data(); }
  [[nodiscard]] Report::Plan describe() const override { return {"", "jacobi", "", {}}; }

 private:
  void multiply(const Buffer<T>& entries, MultiVectorView<const T> x, MultiVectorView<T> y) {
    for (Count j = 0; j < x.columns; ++j)
      problem_.space.each(MultiplyElements<T>{entries.data(), x[j], y[j]});
  }

  Problem<T>& problem_;
  Buffer<T> inverse_;
  std::optional<Buffer<T>> conjugates_;
};

}  // namespace

template <class T>
std::optional<Obstacle> invert_diagonal(Problem<T>& problem, std::string_view name,
                                        Buffer<T>& inverse) {
  inverse = {};
  inverse = problem.space.template vector<T>();
  const InvertDiagonal<T> invert{problem.inspection().diagonal.entries.data(), inverse.data()};
  std::optional<Count> row;
  if (reduce_to_host(problem.space.device(), inverse.size(), invert)[0] > 0) {
    const std::vector<T> entries = inverse.to_host();
    row = problem.matrix.first_row() +
          (std::find(entries.begin(), entries.end(), T{}) - entries.begin());
  }
  return first_zero_pivot(problem.matrix.runtime.comm(), row,
                          std::string(name) +
                              " cannot invert the diagonal of row {}, which is missing, zero or "
                              "too small; try the preconditioner ilu");
}

NodeKind identity_kind() { return kind_with<Identity>({.name = "none"}); }
NodeKind jacobi_kind() { return kind_with<Jacobi>({.name = "jacobi"}); }

#define STRAKE_INSTANTIATE(T) \
  template std::optional<Obstacle> invert_diagonal(Problem<T>&, std::string_view, Buffer<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
