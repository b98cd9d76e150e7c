// The files that a solving command reads and writes beside its matrix.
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

/// Local. Refuses an output that would replace an input but the initial guess, or another output.
void check_outputs(const Arguments& arguments);
/// What fails in `write` says how the solve had ended. After it, a checkpoint that could not be
/// saved is an error, or a warning if the solve has converged.
void write_results(std::string_view status, double residual, const std::string& checkpoint_error,
                   const Printer& printer, const std::function<void()>& write);

/// Checks the outputs first.
Inputs open_inputs(const Job& job);

bool names_rhs_file(const std::string& rhs);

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
