#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/krylov/methods.hpp"
#include "core/krylov/stopping.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail {

/// Returns true to stop the solve.
using Monitor = std::function<bool(const Progress&)>;

/// Gets a solve's iterate now and then, which does not disturb it.
template <class T>
class Saver {
 public:
  virtual ~Saver() = default;

  /// Local.
  [[nodiscard]] virtual bool is_due() const = 0;
  /// Collective. `is_last` if a limit or a monitor is ending the solve.
  virtual void take(Block<const T> x, bool is_last) = 0;
};

struct DriverSettings {
  Count global_rows;
  int restart;
  std::optional<int> batch;
  Count patience;  ///< See patience_for.
  Count first_row = 0;
  int width = 1;  ///< The right-hand sides that it takes together.
};

/// Runs any method. A solve is a sequence of runs: each solves for a correction to x in batches of
/// steps that never wait for the host, and then has its result checked against the true residual.
template <class T>
class Driver {
 public:
  /// Collective. Allocates everything that solves need, and records a batch where it can. It voids
  /// any other driver on the same operators.
  Driver(VectorSpace& space, SystemOperator<T>& matrix, Preconditioner<T>* preconditioner,
         MakeMethod<T>* make_method, const DriverSettings& settings,
         const LeastSquares<T>* least_squares = nullptr);

  [[nodiscard]] int width() const { return static_cast<int>(rhs_.columns); }

  /// Collective. x holds the guess, and is only ever replaced by a better iterate.
  Outcome solve(Block<const Wide<T>> b, Block<T> x, const Limits& limits, const Monitor& monitor,
                Saver<T>* saver = nullptr);

 private:
  /// What one solve() shares among its columns.
  struct Call {
    const Limits& limits;
    const Monitor& monitor;
    Saver<T>* saver;
    Block<const T> x;
    bool is_watched;  ///< Some rank has a monitor or a time limit.
    Stopwatch clock;
    bool is_cancelled = false;  ///< On this rank.

    void show(const Progress& now) { is_cancelled = (monitor && monitor(now)) || is_cancelled; }
  };
  /// A right-hand side while it has a place in the block.
  struct Column {
    Count index;
    int place;
    const Wide<T>* b;
    T* x;
    Stopping stopping;
  };

  std::vector<Column> admit(Call& call, Block<const Wide<T>> b, Block<T> x, Count first);
  /// Leaves the corrections in correction_, and how each ended in host_controls_.
  void run(Call& call, const std::vector<Column*>& columns);
  void offer_iterate(const Call& call, const std::vector<Column*>& columns, bool is_cut_short);
  void check(Column& column);
  void enqueue_batch();
  /// Leaves the residual in its place.
  Misfit measure(int place, const Wide<T>* b, const T* x);
  std::optional<Status> reason_to_stop(const Call& call);

  VectorSpace& space_;
  VectorSpace& unknowns_;
  SystemOperator<T>& matrix_;
  const LeastSquares<T>* least_squares_;
  Count patience_;
  int batch_;
  Buffer<Control> controls_;
  Buffer<Control> host_controls_;
  Buffer<int> all_halted_;
  Buffer<double> totals_;
  Columns<Wide<T>> residual_;
  Columns<T> rhs_;
  Columns<T> correction_;
  Buffer<T> gradient_;
  std::unique_ptr<Method> method_;
  Recording recorded_batch_;
};

}  // namespace strake::detail
