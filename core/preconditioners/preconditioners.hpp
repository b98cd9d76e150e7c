// The table of preconditioners.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include "core/formats/split.hpp"
#include "core/operator.hpp"
#include "core/vector_space.hpp"

namespace strake::detail {

/// What a preconditioner is built from.
template <class T>
struct PreconditionerInput {
  VectorSpace& space;
  const SplitRows<T>& rows;
  const Buffer<T>& diagonal;
};

template <class T>
struct BuiltPreconditioner {
  std::unique_ptr<Preconditioner<T>> inverse;  ///< Null for the identity.
  std::optional<Index> zero_pivot;             ///< This rank's first row that spoilt it.
};

template <class T>
BuiltPreconditioner<T> make_identity(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_jacobi(const PreconditionerInput<T>& input);

template <class T>
struct NamedPreconditioner {
  std::string_view name;
  BuiltPreconditioner<T> (*make)(const PreconditionerInput<T>&);  ///< Collective.
};

template <class T>
constexpr auto kPreconditioners = std::to_array<NamedPreconditioner<T>>({
    {"none", make_identity<T>},
    {"jacobi", make_jacobi<T>},
});

}  // namespace strake::detail
