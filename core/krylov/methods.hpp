// The table of iterative methods.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include "core/krylov/method.hpp"

namespace strake::detail {

template <class T>
using MakeMethod = std::unique_ptr<Method>(const KrylovWorkspace<T>&);

#define STRAKE_DECLARE_METHOD(name, factory, ...) \
  template <class T>                              \
  std::unique_ptr<Method> factory(const KrylovWorkspace<T>& work);

/// Defines and instantiates a method's factory, at the end of its file. Further arguments go to the
/// constructor, after the workspace.
#define STRAKE_DEFINE_METHOD(factory, Class, ...)                       \
  template <class T>                                                    \
  std::unique_ptr<Method> factory(const KrylovWorkspace<T>& work) {     \
    return std::make_unique<Class<T>>(work __VA_OPT__(, ) __VA_ARGS__); \
  }                                                                     \
  STRAKE_INSTANTIATE_FACTORY(MakeMethod, factory)

/// What a method requires of the matrix. Each value includes those before it.
enum class Needs { nothing, square, hermitian, definite };

enum MethodTrait : unsigned {
  kStandard = 0,
  kFlexible = 1U << 0U,   ///< Its preconditioner may vary from step to step.
  kRestarted = 1U << 1U,  ///< It keeps a basis, and restarts when that is full.
  /// Its recurrences assume that the preconditioner is linear to working precision.
  kPipelined = 1U << 2U,
  /// It has no Krylov space: each run applies the preconditioner once.
  kStationary = 1U << 3U,
  /// Its preconditioner is the factorisation that has the same name.
  kFactorises = 1U << 4U,
};

template <class T>
struct NamedMethod {
  std::string_view name;
  MakeMethod<T>* make;
  Needs needs;
  unsigned traits;
  int products;             ///< Matrix-vector products in one iteration.
  std::string_view advice;  ///< What to suggest if it fails to converge.

  [[nodiscard]] constexpr bool has(MethodTrait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] constexpr bool needs_hermitian() const { return needs >= Needs::hermitian; }
  [[nodiscard]] constexpr bool is_least_squares() const { return needs == Needs::nothing; }
};

// clang-format off
#define STRAKE_METHODS(ROW) \
  ROW("cg",       make_cg,       definite,  kStandard,              1, "try the method gmres") \
  ROW("pipecg",   make_pipecg,   definite,  kPipelined,             1, "try the method gmres, or cg") \
  ROW("fcg",      make_fcg,      definite,  kFlexible,              1, "try the method gmres") \
  ROW("minres",   make_minres,   hermitian, kStandard,              1, "minres needs a definite preconditioner; try the method gmres") \
  ROW("bicgstab", make_bicgstab, square,    kStandard,              2, "try the method gmres") \
  ROW("gmres",    make_gmres,    square,    kRestarted,             1, "try a longer restart, or the method bicgstab") \
  ROW("fgmres",   make_fgmres,   square,    kRestarted | kFlexible, 1, "try a longer restart, or the method bicgstab") \
  ROW("idr",      make_idr,      square,    kStandard,              1, "try the method gmres") \
  ROW("tfqmr",    make_tfqmr,    square,    kStandard,              2, "try the method gmres") \
  ROW("lsqr",     make_lsqr,     nothing,   kStandard,              2, "try a larger rtol, or scale the matrix")
// clang-format on

STRAKE_METHODS(STRAKE_DECLARE_METHOD)

#define STRAKE_METHOD_ROW(name, factory, needs, ...) {name, factory<T>, Needs::needs, __VA_ARGS__},
template <class T>
constexpr auto kMethods = std::to_array<NamedMethod<T>>({STRAKE_METHODS(STRAKE_METHOD_ROW)});

STRAKE_DECLARE_METHOD("refinement", make_refinement)

constexpr std::string_view kInexactFactors = "the factors are too inexact to refine it further";

/// The methods that are plain iterative refinement around their preconditioner.
template <class T>
constexpr auto kRefinements = std::to_array<NamedMethod<T>>({
    {"preonly", make_refinement<T>, Needs::square, kStationary | kFlexible, 1, kInexactFactors},
    {"direct", make_refinement<T>, Needs::square, kStationary | kFactorises, 1, kInexactFactors},
    {"dense", make_refinement<T>, Needs::square, kStationary | kFactorises, 1, kInexactFactors},
});

/// `name` must have passed option validation, and must not be "auto".
template <class T = double>
const NamedMethod<T>& method_named(std::string_view name) {
  const auto* found = std::ranges::find(kRefinements<T>, name, &NamedMethod<T>::name);
  return found != kRefinements<T>.end()
             ? *found
             : *std::ranges::find(kMethods<T>, name, &NamedMethod<T>::name);
}

// These take any value of the option method, and are false for "auto".

inline bool method_has(std::string_view method, MethodTrait trait) {
  return method != "auto" && method_named(method).has(trait);
}
inline bool needs_hermitian(std::string_view method) {
  return method != "auto" && method_named(method).needs_hermitian();
}
inline bool is_least_squares(std::string_view method) {
  return method != "auto" && method_named(method).is_least_squares();
}

}  // namespace strake::detail
