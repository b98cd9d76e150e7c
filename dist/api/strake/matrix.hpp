#pragma once

#include <strake/context.hpp>
#include <strake/input.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace strake {

template <class T>
class LocalMatrix;

/// Later releases may add members.
struct MatrixInfo {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;  ///< Both triangles, duplicates summed, stored zeros kept.
  double frobenius_norm = 0;
  bool symmetric = false;
  bool hermitian = false;
  std::int64_t zero_diagonals = 0;  ///< Stored or missing.
};

/// A sparse matrix whose consecutive rows lie on consecutive ranks' devices. Copies share it.
template <class T>
class Matrix {
 public:
  /// Copies this rank's compressed rows from the host; they follow those of the ranks before it.
  /// `offsets` are relative to the first. `columns` are global, from 0, in any order; duplicates
  /// are summed.
  Matrix(const Context& context, std::int64_t cols, std::span<const std::int64_t> offsets,
         std::span<const std::int64_t> columns, std::span<const T> values);

  /// Copies this rank's rows, with global columns, from a matrix in any format and memory.
  explicit Matrix(const LocalMatrix<T>& rows);

  /// Reads or generates it. Reads the option partition.
  explicit Matrix(Input input, const Options& options = {});

  [[nodiscard]] MatrixInfo info() const;

  /// Writes Matrix Market (.mtx, .mtx.gz) or PETSc binary (.petsc), whole or not at all. PETSc's
  /// indices take 32 or 64 bits; 0 asks for the fewer that will do.
  void write(const std::string& path, int index_bits = 0) const;

  // These are local.
  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::int64_t cols() const;
  [[nodiscard]] std::int64_t first_row() const;
  [[nodiscard]] std::int64_t local_rows() const;

 private:
  friend struct detail::Access;
  struct State;
  explicit Matrix(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace strake
