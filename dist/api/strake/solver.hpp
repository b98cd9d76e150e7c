#pragma once

#include <strake/dense.hpp>
#include <strake/matrix.hpp>
#include <strake/options.hpp>
#include <strake/report.hpp>
#include <strake/vectors.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace strake {

/// A caller's linear map. All ranks call it together, each with its own rows of x and y, which lie
/// in `memory`. Work on a GPU goes on the context's stream, and need not be waited for. What it
/// throws on one rank ends the call that it serves on all. Later releases may add members.
template <class T>
struct Callback {
  std::function<void(const T* x, T* y)> apply;
  Memory memory = Memory::host;
  /// The adjoint map, which only solves with Aᵀ or Aᴴ need.
  std::function<void(const T* x, T* y)> apply_adjoint = {};
};

/// All that a solver may be told of a system. It needs either `matrix` or `product`. The solver
/// shares the matrices and copies the rest. Later releases may add members.
template <class T>
struct LinearSystem {
  const Matrix<T>* matrix = nullptr;
  /// y = A·x, for a square A that has no matrix.
  Callback<T> product = {};
  /// The context and this rank's rows of `product`. They are ignored if there is a matrix of either
  /// kind.
  const Context* context = nullptr;
  std::int64_t local_rows = 0;

  /// The preconditioner is built from this matrix, and follows its new values. It has A's shape and
  /// distribution.
  const Matrix<T>* precond_matrix = nullptr;
  /// The caller's own preconditioner, y ≈ A⁻¹x.
  Callback<T> preconditioner = {};

  /// This rank's rows of the vectors that A would take to zero without its boundary conditions.
  std::optional<ReadView<T>> near_nullspace = {};
  /// This rank's rows of independent vectors that A takes to zero. Each b is then projected onto
  /// the range of A, and x is orthogonal to them. For a constant vector, set the option nullspace.
  std::optional<ReadView<T>> nullspace = {};

  /// The field of each of this rank's rows, counted from 0, in host memory.
  std::optional<std::span<const std::int32_t>> fields = {};
  /// It stands for the Schur complement of the last field, up to a factor, as a pressure mass
  /// matrix does. It has a row for each of that field's unknowns, in their order, and may be
  /// distributed in any way. The solver follows its new values.
  const Matrix<T>* schur_matrix = nullptr;
  /// The discrete gradient of edge elements. It has a row for each row of A and a column for each
  /// vertex, and may be distributed in any way.
  const Matrix<T>* gradient = nullptr;
  /// A row for each node, or for each column of `gradient`, with 2 or 3 columns. Each rank gives
  /// any number of consecutive rows, in the order of the ranks.
  std::optional<ReadView<double>> coordinates = {};
};

/// Tells a constructor of Solver to check its arguments, and leave the set-up to set_up() or to the
/// first solve, where a monitor can stop it.
struct DeferSetUp {};

/// Local. Whether a call of another library, which a stopped set-up has abandoned, is still running
/// on a thread of its own. MPI_Finalize and the exit of the process wait for it.
bool has_abandoned_call();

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
  explicit Solver(const LinearSystem<T>& system, const Options& options = {});
  Solver(const LinearSystem<T>& system, const Options& options, DeferSetUp /*tag*/);
  Solver(const Matrix<T>& matrix, const Options& options, const Vectors<T>& near_nullspace,
         DeferSetUp /*tag*/);
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// Does now any set-up that the next solve would begin with. If that is stopped, it returns
  /// time_limit or interrupted, and the next call sets up afresh.
  std::optional<Status> set_up();

  /// x holds the initial guess, and gets the best iterate found. A solve that does not converge
  /// throws nothing: the report says whether x passed the tests of docs/accuracy.md.
  ///
  /// `overrides` may set rtol, atol, max_iterations, time_limit and op. They hold for this solve
  /// alone, and need no new set-up.
  [[nodiscard]] Report solve(const Vectors<T>& b, Vectors<T>& x, const Options& overrides = {});
  /// The same on this rank's rows of the caller's arrays. After an Error, x is as it was.
  [[nodiscard]] Report solve(ReadView<T> b, DenseView<T> x, const Options& overrides = {});
  /// The same on arrays in double precision. x is rounded to T, and is judged on b as given.
  [[nodiscard]] Report solve_from_double(ReadView<DoubleOf<T>> b, DenseView<DoubleOf<T>> x,
                                         const Options& overrides = {});

  /// y = M⁻¹x, by the preconditioner alone.
  void precondition(ReadView<T> x, DenseView<T> y);
  /// The same in stream order, for a caller's own Krylov loop. The arrays lie on the device and
  /// have the stride 1. The work follows that on the context's stream, and later work there follows
  /// it.
  ///
  /// The first call, and the first after new values, may set things up and wait. The others neither
  /// wait nor make a collective call on the host, unless the transport or a part of the
  /// preconditioner works on the host. They therefore refuse bad arrays on this rank alone.
  void precondition_async(ReadView<T> x, DenseView<T> y);

  /// Local, and the same on all ranks. While it is on, solves take the matrix's new values with the
  /// preconditioner of older ones.
  void keep_preconditioner(bool keep);

  /// Local. The monitor is called on this rank every few iterations. If it returns true on any
  /// rank, the solve ends as interrupted. On one rank with no stop check, it also serves as that,
  /// and gets the latest progress again.
  void set_monitor(std::function<bool(const Progress&)> monitor);
  /// Local, and the same on all ranks. While it is on, a solve on the caller's arrays writes the
  /// best iterate so far to x before each call of the monitor, so an Error may leave x changed.
  void show_iterates(bool show);
  /// Local. A long set-up calls `stops` ten times a second, and not on all ranks together. If it
  /// returns true on any rank, the set-up ends as interrupted.
  void set_stop_check(std::function<bool()> stops);

  /// Local, and the same on all ranks. Solves save their iterate there now and then, and start from
  /// it in place of x if it exists; docs/cluster.md has the rules. An empty path turns that off.
  void set_checkpoint(std::string path);

 private:
  friend struct detail::Access;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strake
