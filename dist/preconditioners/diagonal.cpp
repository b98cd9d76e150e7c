// The preconditioners that are diagonal matrices.
#include "kernels/sparse/diagonal.hpp"

#include <algorithm>
#include <utility>

#include "core/preconditioners/diagonal.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

template <class T>
class Diagonal final : public Preconditioner<T> {
 public:
  Diagonal(Device& device, Buffer<T> entries) : device_(device), entries_(std::move(entries)) {}

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    for (Count j = 0; j < x.columns; ++j) {
      for_each(device_, entries_.size(), MultiplyElements<T>{entries_.data(), x[j], y[j]});
    }
  }
  [[nodiscard]] const T* diagonal() const override { return entries_.data(); }
  [[nodiscard]] bool is_diagonal() const override { return true; }

 private:
  Device& device_;
  Buffer<T> entries_;
};

}  // namespace

/// A matrix whose squares would overflow or vanish gets a power of two instead of the identity.
/// That changes no rounding.
template <class T>
BuiltPreconditioner<T> make_identity(const PreconditionerInput<T>& input) {
  VectorSpace& space = input.space;
  const auto norm_of = [&](const Buffer<T>& values) {
    return VectorSpace(space.device(), space.communicator(), values.size()).norm(values.data());
  };
  const double local = norm_of(input.rows.local.values);
  const double size = std::max(local, norm_of(input.rows.halo.values));
  constexpr int kRange = std::numeric_limits<Real<T>>::max_exponent;
  const int exponent = size > 0 ? std::clamp(std::ilogb(size), 2 - kRange, kRange - 2) : 0;
  if (std::abs(exponent) < kRange / 4) return {};
  Buffer<T> entries = space.vector<T>();
  space.each(Fill<T>{from_parts<T>(std::ldexp(1.0, -exponent), 0), entries.data()});
  return {std::make_unique<Diagonal<T>>(space.device(), std::move(entries)), {}};
}

template <class T>
std::optional<Count> invert_diagonal(const PreconditionerInput<T>& input, Buffer<T>& inverse) {
  inverse = input.space.template vector<T>();
  const InvertDiagonal<T> invert{input.diagonal.data(), inverse.data()};
  if (reduce_to_host(input.space.device(), inverse.size(), invert)[0] == 0) return {};
  const std::vector<T> entries = inverse.to_host();
  return input.first_row + (std::find(entries.begin(), entries.end(), T{}) - entries.begin());
}

template <class T>
BuiltPreconditioner<T> make_jacobi(const PreconditionerInput<T>& input) {
  Buffer<T> inverse;
  if (const auto row = invert_diagonal(input, inverse)) return {nullptr, row};
  return {std::make_unique<Diagonal<T>>(input.space.device(), std::move(inverse)), {}};
}

STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_identity)
STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_jacobi)
#define STRAKE_INSTANTIATE(T) \
  template std::optional<Count> invert_diagonal(const PreconditionerInput<T>&, Buffer<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
