// The table of preconditioners.
#pragma once

#include <strake/options.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "core/formats/split.hpp"
#include "core/operator.hpp"
#include "core/vector_space.hpp"
#include "kernels/preconditioners/overlap.hpp"

namespace strake::detail {

/// What becomes of the results for the ghosts.
enum class Schwarz {
  restricted,  ///< They are dropped.
  symmetric,   ///< Their owners add them, which keeps the whole Hermitian.
};

/// The matrix on a rank's rows and its ghost rows, which the layer above builds.
template <class T>
struct SubdomainView {
  Extent extent;
  CsrView<T> matrix;
  std::function<Count(Index)> global_row;
  /// Additive Schwarz: applies a preconditioner of `matrix` to distributed vectors.
  std::function<std::unique_ptr<Preconditioner<T>>(Schwarz, std::unique_ptr<Preconditioner<T>>)>
      across_ranks;
};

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
  std::function<SubdomainView<T>(int overlap)> subdomain;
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

/// What the solver must know of a preconditioner.
enum PreconditionerTrait : unsigned {
  kPlain = 0,
  kFactors = 1U << 0U,     ///< It reads the options overlap and ordering.
  kStrong = 1U << 1U,      ///< It leaves too few products to repay a tuned copy of the matrix.
  kMultiplies = 1U << 2U,  ///< By the matrix itself, so it cannot be kept over new values.
};

template <class T>
struct NamedPreconditioner {
  std::string_view name;
  MakePreconditioner<T>* make;
  unsigned traits;
  std::string_view at_zero_pivot;  ///< What to say of that row.

  [[nodiscard]] constexpr bool has(PreconditionerTrait trait) const {
    return (traits & trait) != 0;
  }
};

constexpr std::string_view kBadBlock =
    "cannot invert the diagonal block of row {}, which is singular; try another block size, or "
    "the preconditioner ilu";
constexpr std::string_view kEmptyRow =
    "has a pivot in row {} that no shift mends, so that row is empty, or has entries on other "
    "ranks only; try more overlap, or the preconditioner none";
constexpr std::string_view kBadDiagonal =
    "cannot invert the diagonal of row {}, which is missing, zero or too small; try the "
    "preconditioner ilu";
constexpr std::string_view kNotDefinite =
    "has a pivot in row {} that no shift mends, so the matrix is singular or far from definite; "
    "try the preconditioner ilu";

// clang-format off
#define STRAKE_PRECONDITIONERS(ROW) \
  ROW("none",         make_identity,     kPlain,             "") \
  ROW("jacobi",       make_jacobi,       kPlain,             kBadDiagonal) \
  ROW("block-jacobi", make_block_jacobi, kPlain,             kBadBlock) \
  ROW("chebyshev",    make_chebyshev,    kMultiplies,        kBadDiagonal) \
  ROW("ilu",          make_ilu,          kFactors,           kEmptyRow) \
  ROW("ic",           make_ic,           kFactors,           kNotDefinite) \
  ROW("ilut",         make_ilut,         kFactors | kStrong, "") \
  ROW("fsai",         make_fsai,         kPlain,             kNotDefinite) \
  ROW("amg",          make_amg,          kStrong,            kBadDiagonal)
// clang-format on

#define STRAKE_DECLARE_PRECONDITIONER(name, factory, ...) \
  template <class T>                                      \
  BuiltPreconditioner<T> factory(const PreconditionerInput<T>& input);
STRAKE_PRECONDITIONERS(STRAKE_DECLARE_PRECONDITIONER)

#define STRAKE_PRECONDITIONER_ROW(name, factory, ...) {name, factory<T>, __VA_ARGS__},
template <class T>
constexpr auto kPreconditioners =
    std::to_array<NamedPreconditioner<T>>({STRAKE_PRECONDITIONERS(STRAKE_PRECONDITIONER_ROW)});

/// The options table has checked the name, and it is not "auto".
template <class T>
const NamedPreconditioner<T>& preconditioner_named(std::string_view name) {
  return *std::ranges::find(kPreconditioners<T>, name, &NamedPreconditioner<T>::name);
}

}  // namespace strake::detail
