#pragma once

#include <functional>
#include <memory>

#include "core/krylov/methods.hpp"
#include "core/krylov/stopping.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail {

using Monitor = std::function<void(const Progress&)>;

struct DriverSettings {
  Count global_rows;
  int restart;
  std::optional<int> batch;
  Count patience;  ///< See patience_for.
};

/// Runs any method. A solve is a sequence of runs: each solves for a correction to x in batches of
/// steps that never wait for the host, and then has its result checked against the true residual.
template <class T>
class Driver {
 public:
  /// Collective. Allocates everything that solves need, and records a batch where it can.
  Driver(VectorSpace& space, SystemOperator<T>& matrix, Preconditioner<T>* preconditioner,
         MakeMethod<T>* make_method, const DriverSettings& settings);

  /// Collective. x holds the guess, and is only ever replaced by a better iterate.
  Outcome solve(Block<const Wide<T>> b, Block<T> x, const Limits& limits, const Monitor& monitor);

 private:
  /// What one solve() shares among its columns.
  struct Call {
    const Limits& limits;
    const Monitor& monitor;
    bool is_watched;  ///< Some rank has a monitor or a time limit.
    Stopwatch clock;
  };

  Outcome solve_column(const Call& call, const Wide<T>* b, T* x, Count column);
  /// Leaves the correction in correction_. `observe` returns false to cut the run short.
  Control run(const Stopping& stopping, const std::function<bool(const Control&)>& observe);
  void enqueue_batch();
  double residual_norm(const Wide<T>* b, const T* x);
  bool is_out_of_time(const Call& call);

  VectorSpace& space_;
  SystemOperator<T>& matrix_;
  Count patience_;
  int batch_;
  Buffer<Control> control_;
  Buffer<Control> host_control_;
  Buffer<Wide<T>> residual_;
  Buffer<T> rhs_;
  Buffer<T> correction_;
  std::unique_ptr<Method> method_;
  Recording recorded_batch_;
};

}  // namespace strake::detail
