// The table of iterative methods.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include "core/krylov/method.hpp"

namespace strake::detail {

template <class T>
using MakeMethod = std::unique_ptr<Method>(const Workbench<T>&);

template <class T>
std::unique_ptr<Method> make_cg(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_pipecg(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_fcg(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_minres(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_bicgstab(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_gmres(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_fgmres(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_idr(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_tfqmr(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_lsqr(const Workbench<T>& bench);
/// Its preconditioner is a factorisation of the matrix.
template <class T>
std::unique_ptr<Method> make_refinement(const Workbench<T>& bench);

/// What a method asks of the matrix.
enum class Needs { nothing, square, hermitian, definite };

template <class T>
struct NamedMethod {
  std::string_view name;
  MakeMethod<T>* make;
  Needs needs;
  int products;             ///< In one iteration.
  std::string_view advice;  ///< What to try when it gets nowhere.

  [[nodiscard]] constexpr bool needs_hermitian() const { return needs >= Needs::hermitian; }
};

template <class T>
constexpr auto kMethods = std::to_array<NamedMethod<T>>({
    {"cg", make_cg<T>, Needs::definite, 1, "try the method gmres"},
    {"pipecg", make_pipecg<T>, Needs::definite, 1, "try the method gmres, or cg"},
    {"fcg", make_fcg<T>, Needs::definite, 1, "try the method gmres"},
    {"minres", make_minres<T>, Needs::hermitian, 1,
     "minres needs a definite preconditioner; try the method gmres"},
    {"bicgstab", make_bicgstab<T>, Needs::square, 2, "try the method gmres"},
    {"gmres", make_gmres<T>, Needs::square, 1, "try a longer restart, or the method bicgstab"},
    {"fgmres", make_fgmres<T>, Needs::square, 1, "try a longer restart, or the method bicgstab"},
    {"idr", make_idr<T>, Needs::square, 1, "try the method gmres"},
    {"tfqmr", make_tfqmr<T>, Needs::square, 2, "try the method gmres"},
    {"lsqr", make_lsqr<T>, Needs::nothing, 2, "try a larger rtol, or scale the matrix"},
});

constexpr std::string_view kInexactFactors = "the factors are too inexact to refine it further";

/// Those that factorise the whole matrix, and take no preconditioner.
template <class T>
constexpr auto kFactorisations = std::to_array<NamedMethod<T>>({
    {"direct", make_refinement<T>, Needs::square, 1, kInexactFactors},
    {"dense", make_refinement<T>, Needs::square, 1, kInexactFactors},
});

/// The options table has checked the name, and it is not "auto".
template <class T>
const NamedMethod<T>& method_named(std::string_view name) {
  const auto* found = std::ranges::find(kFactorisations<T>, name, &NamedMethod<T>::name);
  return found != kFactorisations<T>.end()
             ? *found
             : *std::ranges::find(kMethods<T>, name, &NamedMethod<T>::name);
}

inline bool is_factorisation(std::string_view method) {
  return method == "direct" || method == "dense";
}

}  // namespace strake::detail
