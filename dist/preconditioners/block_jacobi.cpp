#include "kernels/preconditioners/block_jacobi.hpp"

#include "dist/options/table.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "core/preconditioners/shifting.hpp"

namespace strake::detail {
namespace {

template <class T>
class BlockJacobi final : public Preconditioner<T> {
 public:
  BlockJacobi(Device& device, DiagonalBlocks blocks)
      : device_(device), blocks_(blocks), inverses_(device, Count{blocks.rows} * blocks.size) {}

  /// Returns a row of the first singular block.
  std::optional<Index> set_values(const CsrView<T>& a) {
    return first_failure_of(device_, [&](Index* failure) {
      for_each(device_, blocks_.count(), InvertBlocks<T>{a, blocks_, inverses_.data(), failure});
    });
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    for_each(device_, blocks_.rows,
             MultiplyByBlocks<T>{blocks_, inverses_.data(), x.columns, x.data, x.stride, y.data,
                                 y.stride});
  }

 private:
  Device& device_;
  DiagonalBlocks blocks_;
  Buffer<T> inverses_;
};

}  // namespace

template <class T>
BuiltPreconditioner<T> make_block_jacobi(const PreconditionerInput<T>& input) {
  const Index size = whole_option(input.options, "block_size");
  auto inverse = std::make_unique<BlockJacobi<T>>(
      input.space.device(),
      DiagonalBlocks{input.rows.local.rows(), size, static_cast<Index>(input.first_row % size)});
  if (const auto row = inverse->set_values(input.rows.local.view()))
    return {nullptr, input.first_row + *row};
  return {std::move(inverse), {}};
}

STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_block_jacobi)

}  // namespace strake::detail
