// The files that a solving command reads, and the right-hand sides that need no file.
#pragma once

#include <optional>

#include "commands.hpp"
#include "loaded_system.hpp"

namespace strake::cli {

struct Inputs {
  SystemInputs system;
  std::optional<Input> rhs{};
  std::optional<Input> x0{};

  [[nodiscard]] bool is_complex() const {
    return system.has_complex_file() || SystemInputs::holds_complex(rhs) ||
           SystemInputs::holds_complex(x0);
  }
};

Inputs open_inputs(const Job& job);

/// The right-hand side that the word `rhs` names, for a solve with the matrix itself.
template <class T>
Vectors<T> generated_rhs(const Matrix<T>& matrix, const std::string& rhs) {
  if (rhs == "row-sums") return Vectors<T>::row_sums(matrix);
  return rhs == "random" ? Vectors<T>::random(matrix) : Vectors<T>::ones(matrix);
}

/// The same for a solve with op(A), where `op` is n, t or c.
template <class T>
Vectors<T> generated_rhs(const Matrix<T>& matrix, const std::string& rhs, const std::string& op) {
  const bool depends_on_op = rhs == "row-sums" || matrix.rows() != matrix.cols();
  if (op == "n" || !depends_on_op) return generated_rhs(matrix, rhs);
  return generated_rhs(op == "t" ? transpose(matrix) : conjugate_transpose(matrix), rhs);
}

}  // namespace strake::cli
