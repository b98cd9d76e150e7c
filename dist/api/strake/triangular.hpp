/// @file
/// Sparse triangular solves and dense triangular inverses; docs/triangular.md defines them. A zero
/// pivot throws nothing: it is returned, and nothing is overwritten.
#pragma once

#include <strake/dense.hpp>
#include <strake/local_matrix.hpp>
#include <strake/pivot.hpp>
#include <strake/vectors.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

namespace strake {

/// With `unit` the diagonal is taken to be ones, and is not read.
enum class Diagonal { stored, unit };
enum class Operation { none, transpose, conjugate_transpose };

/// Later releases may add members.
struct TriangularOptions {
  Triangle triangle = Triangle::lower;  ///< Of A, before the operation. The other is ignored.
  Diagonal diagonal = Diagonal::stored;
  Operation operation = Operation::none;
  bool level_analysis = true;  ///< Without it the set-up is quicker, and the solves are slower.
};

/// Solves op(A)·X = alpha·B across ranks. One analysis serves any number of solves and columns.
template <class T>
class TriangularSolver {
 public:
  /// Copies the triangle.
  explicit TriangularSolver(const Matrix<T>& a, const TriangularOptions& options = {});
  TriangularSolver(TriangularSolver&& other) noexcept;
  TriangularSolver& operator=(TriangularSolver&& other) noexcept;
  ~TriangularSolver();

  /// Takes the values of a matrix whose triangle has the same pattern and partition.
  void set_values(const Matrix<T>& a);
  /// Local. What a solve would return.
  Pivot pivot() const;

  /// b and x may be the same.
  Pivot solve(T alpha, const Vectors<T>& b, Vectors<T>& x);

 private:
  friend struct detail::Access;
  struct State;
  std::unique_ptr<State> state_;
};

/// The same on one rank's arrays. Every call is local, and returns when its work is done.
template <class T>
class LocalTriangularSolver {
 public:
  /// Copies the triangle, from any format but dense and the block formats.
  explicit LocalTriangularSolver(const LocalMatrix<T>& a, const TriangularOptions& options = {});
  LocalTriangularSolver(LocalTriangularSolver&& other) noexcept;
  LocalTriangularSolver& operator=(LocalTriangularSolver&& other) noexcept;
  ~LocalTriangularSolver();

  /// Reads the matrix's values again. Until then, solves use the earlier ones.
  void refresh();
  /// What a solve would return.
  Pivot pivot() const;

  [[nodiscard]] std::size_t workspace_bytes(std::int64_t columns) const;

  /// b, x and the workspace lie in the matrix's memory, and b and x are the same or do not overlap.
  /// The workspace is aligned to 16 bytes; without one it is allocated.
  Pivot solve(T alpha, ReadView<T> b, DenseView<T> x, std::span<std::byte> workspace = {});
  /// `alpha` and `pivot` may each lie on the host or on the device. `pivot` may be null.
  Pivot solve(const T* alpha, ReadView<T> b, DenseView<T> x, Pivot* pivot,
              std::span<std::byte> workspace = {});

 private:
  friend struct detail::Access;
  struct State;
  std::unique_ptr<State> state_;
};

/// Local. Inverts one triangle of a square matrix that lies by column, in place, and waits.
template <class T>
Pivot invert_triangle(const Context& context, DenseView<T> a, Triangle triangle,
                      Diagonal diagonal = Diagonal::stored);

/// Local. Reads the sizes and the memory only.
template <class T>
std::size_t invert_triangle_workspace_bytes(const Context& context, DenseView<T> a);

/// Local. The expert call, which allocates nothing. Its workspace is aligned to 16 bytes. On a GPU
/// it follows the work now on `stream`, a cudaStream_t, and later work there sees the inverse; the
/// host waits only for the check of the diagonal.
template <class T>
Pivot invert_triangle(const Context& context, DenseView<T> a, Triangle triangle, Diagonal diagonal,
                      void* stream, std::span<std::byte> workspace);

template <class T>
struct [[nodiscard]] TriangleInverse {
  Pivot pivot;
  std::optional<Vectors<T>> columns;  ///< With zeros in the other triangle; none at a zero pivot.
};

/// The dense inverse of one triangle of a distributed matrix.
template <class T>
TriangleInverse<T> invert_triangle(const Matrix<T>& a, Triangle triangle,
                                   Diagonal diagonal = Diagonal::stored);

}  // namespace strake
