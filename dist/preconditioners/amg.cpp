// Multigrid's place in the table. The method itself is in dist/amg.
#include "core/preconditioners/diagonal.hpp"

namespace strake::detail {

template <class T>
BuiltPreconditioner<T> make_amg(const PreconditionerInput<T>& input) {
  Buffer<T> inverse;
  const std::optional<Count> zero_pivot = invert_diagonal(input, inverse);
  if (input.space.communicator().any(zero_pivot.has_value())) return {nullptr, zero_pivot};
  inverse = {};
  return {input.multigrid(), {}};
}

STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_amg)

}  // namespace strake::detail
