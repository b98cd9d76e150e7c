#pragma once

#include "dist/solve/callbacks.hpp"
#include "dist/solve/discretisation.hpp"

namespace strake::detail {

/// What a caller may give beside the matrix. The vectors are copied.
template <class T>
struct SideData {
  const DistVectors<T>* near_nullspace = nullptr;
  const DistVectors<T>* nullspace = nullptr;
  const DistMatrix<T>* precond_matrix = nullptr;  ///< It must outlive the solver.
  CallersFunction<T> product{};  ///< It stands for the matrix, which then has no entries.
  CallersFunction<T> preconditioner{};
  GivenDiscretisation<T> discretisation{};
};

}  // namespace strake::detail
