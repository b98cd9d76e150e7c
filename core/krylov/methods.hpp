// The table of iterative methods.
#pragma once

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
std::unique_ptr<Method> make_bicgstab(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_gmres(const Workbench<T>& bench);
template <class T>
std::unique_ptr<Method> make_fgmres(const Workbench<T>& bench);
/// Its preconditioner is a factorisation of the matrix.
template <class T>
std::unique_ptr<Method> make_refinement(const Workbench<T>& bench);

/// Collective. The share of an error that a step of refinement leaves: about ε times the condition
/// of the best scaling of the matrix, and 1 or more if it is singular.
template <class T>
double refinement_rate(VectorSpace& space, SystemOperator<T>& matrix, Operator<T>& factors,
                       Count first_row);

template <class T>
struct NamedMethod {
  std::string_view name;
  MakeMethod<T>* make;
  bool needs_hermitian;
  std::string_view advice;  ///< What to try when it gets nowhere.
};

template <class T>
constexpr auto kMethods = std::to_array<NamedMethod<T>>({
    {"cg", make_cg<T>, true, "try the method gmres"},
    {"bicgstab", make_bicgstab<T>, false, "try the method gmres"},
    {"gmres", make_gmres<T>, false, "try a longer restart, or the method bicgstab"},
    {"fgmres", make_fgmres<T>, false, "try a longer restart, or the method bicgstab"},
});

template <class T>
constexpr NamedMethod<T> kDenseMethod{"dense", make_refinement<T>, false,
                                      "the factors are too inexact to refine it further"};

}  // namespace strake::detail
