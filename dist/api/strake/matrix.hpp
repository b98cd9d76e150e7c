#pragma once

#include <strake/arrays.hpp>
#include <strake/context.hpp>
#include <strake/input.hpp>

#include <complex>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace strake {

template <class T>
class LocalMatrix;

/// T in double precision.
template <class T>
using DoubleOf = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;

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

/// An array of indices of either width.
struct Indices {
  Indices() = default;
  Indices(const std::int32_t* indices) : data(indices) {}
  Indices(const std::int64_t* indices) : data(indices), is_wide(true) {}

  const void* data = nullptr;
  bool is_wide = false;
};

/// This rank's rows, which follow those of the ranks before it. Later releases may add members.
template <class T>
struct CompressedRows {
  std::int64_t local_rows = 0;
  std::int64_t cols = 0;  ///< Of the whole matrix.
  std::int64_t entries = 0;
  Indices offsets{};         ///< One more than the rows, relative to the first.
  Indices column_indices{};  ///< Global, in any order. Duplicates are summed.
  const T* values = nullptr;
  int base = 0;  ///< Of the indices: 0 or 1.
  Memory memory = Memory::host;
};

/// Entries of any ranks' rows, with global indices. Those at one place are summed, over all ranks.
/// Later releases may add members.
template <class T>
struct Coordinates {
  std::int64_t local_rows = 0;  ///< This rank will own them, after those of the ranks before it.
  std::int64_t cols = 0;
  std::int64_t entries = 0;
  Indices row_indices{};
  Indices column_indices{};
  const T* values = nullptr;
  int base = 0;
  Memory memory = Memory::host;
};

/// A sparse matrix whose consecutive rows lie on consecutive ranks' devices. It copies the arrays
/// that it is given. Copies of it share it.
template <class T>
class Matrix {
 public:
  Matrix(const Context& context, const CompressedRows<T>& rows);
  Matrix(const Context& context, const Coordinates<T>& entries);
  /// Compressed rows on the host, from 0.
  Matrix(const Context& context, std::int64_t cols, std::span<const std::int64_t> offsets,
         std::span<const std::int64_t> columns, std::span<const T> values);

  /// Copies this rank's rows, with global columns, from a matrix in any format and memory.
  explicit Matrix(const LocalMatrix<T>& rows);

  /// Reads or generates it. Reads the option partition.
  explicit Matrix(Input input, const Options& options = {});

  /// Rounds a copy to T, and keeps the rounding errors, so that solves are judged on the matrix as
  /// given. If T has double precision, it is the same matrix.
  static Matrix from_double(const Matrix<DoubleOf<T>>& given);

  /// New values for the entries that this rank gave, in that order. If it gave no arrays, they are
  /// those of its own rows, by ascending column. After an Error the old ones stand. The callbacks
  /// of its own solvers may not set any.
  void set_values(std::span<const T> values, Memory memory = Memory::host);
  /// The same from double precision, as from_double takes it.
  void set_values_from_double(std::span<const DoubleOf<T>> values, Memory memory = Memory::host);
  /// Those of a matrix with the same pattern and partition.
  void set_values(const Matrix& other);

  [[nodiscard]] MatrixInfo info() const;

  /// Writes the format of docs/files.md that the name's ending asks for, whole or not at all.
  /// PETSc's indices take 32 or 64 bits; 0 asks for the fewer that will do. Matrix Market takes
  /// `comments`: whole lines that start with '%'.
  void write(const std::string& path, int index_bits = 0, const std::string& comments = "") const;

  /// @name Local calls
  /// @{
  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::int64_t cols() const;
  [[nodiscard]] std::int64_t nnz() const;
  [[nodiscard]] std::int64_t local_nnz() const;
  [[nodiscard]] std::int64_t first_row() const;
  [[nodiscard]] std::int64_t local_rows() const;
  /// This rank's rows of a solution; see Along.
  [[nodiscard]] std::int64_t local_cols() const;
  /// @}

 private:
  friend struct detail::Access;
  struct State;
  explicit Matrix(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace strake
