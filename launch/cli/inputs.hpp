// The files that a solving command reads beside its matrix.
#pragma once

#include <optional>

#include "commands.hpp"

namespace strake::cli {

struct Inputs {
  Input matrix;
  std::optional<Input> rhs;
  std::optional<Input> x0;
  std::optional<Input> near_nullspace;

  [[nodiscard]] bool is_complex() const {
    return matrix.is_complex() || (rhs && rhs->is_complex()) || (x0 && x0->is_complex()) ||
           (near_nullspace && near_nullspace->is_complex());
  }
};

Inputs open_inputs(const Job& job);

template <class T>
Vectors<T> generated_rhs(const Matrix<T>& matrix, const std::string& rhs) {
  if (rhs == "row-sums") return Vectors<T>::row_sums(matrix);
  return rhs == "random" ? Vectors<T>::random(matrix) : Vectors<T>::ones(matrix);
}

template <class T>
Vectors<T> right_hand_side(const Matrix<T>& matrix, const std::string& rhs, Inputs& inputs) {
  return inputs.rhs ? Vectors<T>::read(matrix, std::move(*inputs.rhs)) : generated_rhs(matrix, rhs);
}

}  // namespace strake::cli
