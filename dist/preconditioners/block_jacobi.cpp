// Block Jacobi: M holds the square blocks along the diagonal of A, which are inverted explicitly.
#include "kernels/preconditioners/block_jacobi.hpp"

#include "core/preconditioners/shifting.hpp"
#include "dist/preconditioners/node.hpp"

namespace strake::detail {
namespace {

template <class T>
class BlockJacobi final : public SolverNode<T> {
 public:
  static void resolve(Problem<T>& problem, Options& options, const Requirements& /*requirements*/) {
    // Without blocks of its own, a matrix gets small ones, which cost little more than a diagonal.
    constexpr int kDefaultSize = 4;
    if (options.get("block_size") != "auto") return;
    options.set("block_size", natural_block_size(problem.matrix, kDefaultSize));
  }

  explicit BlockJacobi(const NodeInput<T>& input)
      : matrix_(input.problem.matrix),
        device_(matrix_.runtime.device()),
        blocks_(blocks_of(matrix_, whole_option(input.options, "block_size"))),
        inverses_(device_, Count{blocks_.rows} * blocks_.size) {}

  SetUpResult update() override {
    const std::optional<Index> row = first_failure_of(device_, [&](Index* failure) {
      for_each(device_, blocks_.count(),
               InvertBlocks<T>{matrix_.split.local.view(), blocks_, inverses_.data(), failure});
    });
    return {.obstacle = first_zero_pivot(
                matrix_.runtime.comm(),
                row ? std::optional(matrix_.first_row() + *row) : std::nullopt,
                "block-jacobi cannot invert the diagonal block of row {}, which is singular; try "
                "another block size, or the preconditioner ilu")};
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { multiply(x, y, false); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    multiply(x, y, true);
  }
  [[nodiscard]] Report::Plan describe() const override {
    return {"", "block-jacobi", fmt::format("blocks of {}", blocks_.size), {}};
  }

 private:
  static DiagonalBlocks blocks_of(const DistMatrix<T>& matrix, Index size) {
    return {.rows = matrix.split.local.rows(),
            .size = size,
            .phase = static_cast<Index>(matrix.first_row() % size)};
  }

  void multiply(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint) {
    for_each(device_, blocks_.rows,
             MultiplyByBlocks<T>{blocks_, inverses_.data(), x.columns, x.data, x.stride, y.data,
                                 y.stride, is_adjoint});
  }

  const DistMatrix<T>& matrix_;
  Device& device_;
  DiagonalBlocks blocks_;
  Buffer<T> inverses_;
};

}  // namespace

NodeKind block_jacobi_kind() { return kind_with<BlockJacobi>({.name = "block-jacobi"}); }

}  // namespace strake::detail
