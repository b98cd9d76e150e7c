#pragma once

#include <strake/dense.hpp>
#include <strake/matrix.hpp>
#include <strake/options.hpp>
#include <strake/report.hpp>
#include <strake/vectors.hpp>

#include <cstdint>
#include <functional>
#include <memory>

namespace strake {

/// A caller's linear map. All ranks call it together, each with its own rows of x and y, which lie
/// in `memory`. Work on a GPU goes on the context's stream, and need not be waited for. What it
/// throws on one rank ends the call that it serves on all. Later releases may add members.
template <class T>
struct Callback {
  std::function<void(const T* x, T* y)> apply;
  Memory memory = Memory::host;
};

/// One set-up for any number of solves. It follows the matrix's new values by itself. Its own
/// callbacks may not solve with it. If one destroys it, it lasts until the running call returns.
template <class T>
class Solver {
 public:
  explicit Solver(const Matrix<T>& matrix, const Options& options = {});
  /// `near_nullspace` has the vectors that the matrix would take to zero without its boundary
  /// conditions, such as the rigid-body modes in elasticity. Only the preconditioner amg uses them.
  Solver(const Matrix<T>& matrix, const Options& options, const Vectors<T>& near_nullspace);
  /// With the caller's preconditioner, y ≈ A⁻¹x.
  Solver(const Matrix<T>& matrix, const Options& options, Callback<T> preconditioner);
  /// Without a matrix: `product` is y = A·x, for a square A of which this rank has `local_rows`.
  Solver(const Context& context, std::int64_t local_rows, Callback<T> product,
         const Options& options = {}, Callback<T> preconditioner = {});
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// x holds the initial guess, and gets the best iterate found. A solve that does not converge
  /// throws nothing: the report says whether x passed the tests of docs/accuracy.md.
  [[nodiscard]] Report solve(const Vectors<T>& b, Vectors<T>& x);
  /// The same on this rank's rows of the caller's arrays. After an Error, x is as it was.
  [[nodiscard]] Report solve(ReadView<T> b, DenseView<T> x);
  /// The same on arrays in double precision. x is rounded to T, and is judged on b as given.
  [[nodiscard]] Report solve_from_double(ReadView<DoubleOf<T>> b, DenseView<DoubleOf<T>> x);

  /// y = M⁻¹x, by the preconditioner alone.
  void precondition(ReadView<T> x, DenseView<T> y);

  /// Local, and the same on all ranks. While it is on, solves take the matrix's new values with the
  /// preconditioner of older ones.
  void keep_preconditioner(bool keep);

  /// Local. The monitor is called on this rank every few iterations. If it returns true on any
  /// rank, the solve ends as interrupted.
  void set_monitor(std::function<bool(const Progress&)> monitor);

  /// Local, and the same on all ranks. Solves save their iterate there now and then, and start from
  /// it in place of x if it exists; docs/cluster.md has the rules. An empty path turns that off.
  void set_checkpoint(std::string path);

 private:
  friend struct detail::Access;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strake
