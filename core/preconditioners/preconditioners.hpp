// The table of preconditioners.
#pragma once

#include <strake/options.hpp>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "core/operator.hpp"
#include "core/preconditioners/subdomain.hpp"
#include "core/vector_space.hpp"

namespace strake::detail {

/// What a preconditioner is built from. Only the space, the matrix and its rows outlive the set-up.
template <class T>
struct PreconditionerInput {
  VectorSpace& space;
  SystemOperator<T>& matrix;
  const SplitRows<T>& rows;
  Count first_row;
  const Buffer<T>& diagonal;
  int sign;                ///< Of most of the whole diagonal.
  const Options& options;  ///< With this preconditioner's "auto" resolved.
  std::size_t host_bytes;  ///< That this rank has left.
  /// Collective.
  std::function<bool()> may_be_definite;
  /// Collective. This rank's rows, and that many layers of their neighbours.
  std::function<Subdomain<T>(int overlap)> subdomain;
  /// Collective. Multigrid works across ranks, so the layer above builds it.
  std::function<std::unique_ptr<Preconditioner<T>>()> multigrid;
};

template <class T>
struct BuiltPreconditioner {
  std::unique_ptr<Preconditioner<T>> inverse;  ///< Null for the identity.
  std::optional<Count> zero_pivot;             ///< The first global row that spoilt it here.
  double shift = 0;                            ///< See PivotRule.
  Count factor_entries = 0;                    ///< Of this rank's L and U, if it has those.
  double drop_tolerance = 0;                   ///< That those were made with.
};

/// Collective.
template <class T>
using MakePreconditioner = BuiltPreconditioner<T>(const PreconditionerInput<T>&);

template <class T>
BuiltPreconditioner<T> make_identity(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_jacobi(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_block_jacobi(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_chebyshev(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_ilu(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_ic(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_ilut(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_fsai(const PreconditionerInput<T>& input);
template <class T>
BuiltPreconditioner<T> make_amg(const PreconditionerInput<T>& input);

/// The inverse of the diagonal, unless it has a zero pivot.
template <class T>
std::optional<Count> invert_diagonal(const PreconditionerInput<T>& input, Buffer<T>& inverse);

template <class T>
struct NamedPreconditioner {
  std::string_view name;
  MakePreconditioner<T>* make;
  std::string_view at_zero_pivot;  ///< What to say of that row.
};

constexpr std::string_view kBadDiagonal =
    "cannot invert the diagonal of row {}, which is missing, zero or too small; try the "
    "preconditioner ilu";
constexpr std::string_view kNotDefinite =
    "has a pivot in row {} that no shift mends, so the matrix is singular or far from definite; "
    "try the preconditioner ilu";

template <class T>
constexpr auto kPreconditioners = std::to_array<NamedPreconditioner<T>>({
    {"none", make_identity<T>, ""},
    {"jacobi", make_jacobi<T>, kBadDiagonal},
    {"block-jacobi", make_block_jacobi<T>,
     "cannot invert the diagonal block of row {}, which is singular; try another block size, or "
     "the preconditioner ilu"},
    {"chebyshev", make_chebyshev<T>, kBadDiagonal},
    {"ilu", make_ilu<T>,
     "has a pivot in row {} that no shift mends, so that row is empty, or has entries on other "
     "ranks only; try more overlap, or the preconditioner none"},
    {"ic", make_ic<T>, kNotDefinite},
    {"ilut", make_ilut<T>, ""},
    {"fsai", make_fsai<T>, kNotDefinite},
    {"amg", make_amg<T>, kBadDiagonal},
});

}  // namespace strake::detail
