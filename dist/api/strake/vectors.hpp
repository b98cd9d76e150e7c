#pragma once

#include <strake/dense.hpp>
#include <strake/input.hpp>
#include <strake/matrix.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace strake {

/// Right-hand sides go along a matrix's rows, and solutions along its columns. A square matrix's
/// columns are distributed as its rows are, and any other's in slices of ⌈cols / ranks⌉.
enum class Along { rows, columns };

/// Dense columns on the device, distributed as a matrix's rows or columns are.
template <class T>
class Vectors {
 public:
  static Vectors zeros(const Matrix<T>& matrix, std::int64_t columns = 1,
                       Along along = Along::rows);
  static Vectors ones(const Matrix<T>& matrix);
  /// The matrix times a vector of ones.
  static Vectors row_sums(const Matrix<T>& matrix);
  /// Uniform in [-1, 1), and the same on any number of ranks.
  static Vectors random(const Matrix<T>& matrix, std::uint64_t seed = 0);
  /// `values` holds this rank's rows of the first column, then of the second, and so on.
  static Vectors from_host(const Matrix<T>& matrix, std::span<const T> values,
                           std::int64_t columns = 1, Along along = Along::rows);
  /// Of this rank's rows, on the host or the device.
  static Vectors copy_of(const Matrix<T>& matrix, ReadView<T> view, Along along = Along::rows);
  /// The same from double precision. As a right-hand side, it is judged as given.
  static Vectors from_double(const Matrix<T>& matrix, ReadView<DoubleOf<T>> view,
                             Along along = Along::rows);
  /// From any of the files of docs/files.md.
  static Vectors read(const Matrix<T>& matrix, Input input, Along along = Along::rows);

  Vectors(Vectors&& other) noexcept;
  Vectors& operator=(Vectors&& other) noexcept;
  ~Vectors();

  /// Local.
  [[nodiscard]] std::int64_t columns() const;
  /// Local. Laid out as from_host takes it.
  [[nodiscard]] std::vector<T> to_host() const;

  /// Writes PETSc binary (.petsc), NumPy's formats (.npy, .npz), a table (.csv, .tsv) or else a
  /// Matrix Market array, gzipped if the name ends in .gz, whole or not at all. Refuses a name that
  /// promises another format.
  void write(const std::string& path) const;
  /// Throws now what write() is sure to throw later, and touches no file.
  void check_writable(const std::string& path) const;

 private:
  friend struct detail::Access;
  struct State;
  explicit Vectors(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace strake
