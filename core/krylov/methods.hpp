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

template <class T>
struct NamedMethod {
  std::string_view name;
  MakeMethod<T>* make;
  Needs needs;
  int products;             ///< Matrix-vector products in one iteration.
  std::string_view advice;  ///< What to suggest if it fails to converge.

  [[nodiscard]] constexpr bool needs_hermitian() const { return needs >= Needs::hermitian; }
};

// clang-format off
#define STRAKE_METHODS(ROW) \
  ROW("cg",       make_cg,       definite,  1, "try the method gmres") \
  ROW("pipecg",   make_pipecg,   definite,  1, "try the method gmres, or cg") \
  ROW("fcg",      make_fcg,      definite,  1, "try the method gmres") \
  ROW("minres",   make_minres,   hermitian, 1, "minres needs a definite preconditioner; try the method gmres") \
  ROW("bicgstab", make_bicgstab, square,    2, "try the method gmres") \
  ROW("gmres",    make_gmres,    square,    1, "try a longer restart, or the method bicgstab") \
  ROW("fgmres",   make_fgmres,   square,    1, "try a longer restart, or the method bicgstab") \
  ROW("idr",      make_idr,      square,    1, "try the method gmres") \
  ROW("tfqmr",    make_tfqmr,    square,    2, "try the method gmres") \
  ROW("lsqr",     make_lsqr,     nothing,   2, "try a larger rtol, or scale the matrix")
// clang-format on

STRAKE_METHODS(STRAKE_DECLARE_METHOD)

#define STRAKE_METHOD_ROW(name, factory, needs, ...) {name, factory<T>, Needs::needs, __VA_ARGS__},
template <class T>
constexpr auto kMethods = std::to_array<NamedMethod<T>>({STRAKE_METHODS(STRAKE_METHOD_ROW)});

/// Iterative refinement, whose preconditioner is a factorisation of the matrix.
STRAKE_DECLARE_METHOD("refinement", make_refinement)

constexpr std::string_view kInexactFactors = "the factors are too inexact to refine it further";

/// The direct methods, which factorise the whole matrix and take no preconditioner.
template <class T>
constexpr auto kFactorisations = std::to_array<NamedMethod<T>>({
    {"direct", make_refinement<T>, Needs::square, 1, kInexactFactors},
    {"dense", make_refinement<T>, Needs::square, 1, kInexactFactors},
});

/// `name` must have passed option validation, and must not be "auto".
template <class T>
const NamedMethod<T>& method_named(std::string_view name) {
  const auto* found = std::ranges::find(kFactorisations<T>, name, &NamedMethod<T>::name);
  return found != kFactorisations<T>.end()
             ? *found
             : *std::ranges::find(kMethods<T>, name, &NamedMethod<T>::name);
}

inline bool is_factorisation(std::string_view method) {
  return std::ranges::count(kFactorisations<double>, method, &NamedMethod<double>::name) > 0;
}

}  // namespace strake::detail
