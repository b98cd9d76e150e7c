#pragma once

#include <strake/matrix.hpp>
#include <strake/options.hpp>
#include <strake/report.hpp>
#include <strake/vectors.hpp>

#include <functional>
#include <memory>

namespace strake {

/// One set-up for any number of solves.
template <class T>
class Solver {
 public:
  explicit Solver(const Matrix<T>& matrix, const Options& options = {});
  /// `near_nullspace` has the vectors that the matrix would take to zero without its boundary
  /// conditions, such as the rigid-body modes in elasticity. Only the preconditioner amg uses them.
  Solver(const Matrix<T>& matrix, const Options& options, const Vectors<T>& near_nullspace);
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// x holds the initial guess, and gets the best iterate found. A solve that does not converge
  /// throws nothing: look at the report.
  [[nodiscard]] Report solve(const Vectors<T>& b, Vectors<T>& x);

  /// Local. The monitor is called on this rank every few iterations.
  void set_monitor(std::function<void(const Progress&)> monitor);

 private:
  friend struct detail::Access;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strake
