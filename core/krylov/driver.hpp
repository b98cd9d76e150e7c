#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/krylov/methods.hpp"
#include "core/krylov/stopping.hpp"
#include "core/krylov/weighted.hpp"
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
  std::optional<RowWeights> weights = {};
};

/// The equation A·d = r for a correction to one column of the solution.
template <class T>
struct Correction {
  Count column;
  const Wide<T>* r;
  T* d;
  Limits limits;
  Target target;
  /// Where this column starts, relative to the target's reference, if the monitor is to see that.
  std::optional<double> first_residual = {};
};

/// Who follows a solve.
template <class T>
struct Observers {
  Monitor monitor = {};
  Saver<T>* saver = nullptr;
  Block<const T> x{nullptr};  ///< What the saver gets, once the corrections are added to it.
};

/// Runs any method. A solve is a sequence of runs: each takes batches of steps that never wait for
/// the host, and then has its result checked against the true residual.
template <class T>
class Driver {
 public:
  /// Collective. Allocates everything that solves need, and records a batch where it can. It voids
  /// any other driver on the same operators.
  Driver(VectorSpace& space, SystemOperator<T>& matrix, Preconditioner<T>* preconditioner,
         MakeMethod<T>* make_method, const DriverSettings& settings,
         const LeastSquares<T>* least_squares = nullptr);

  [[nodiscard]] int width() const { return static_cast<int>(rhs_.columns); }

  /// Collective. Solves up to width() equations together, each from d = 0, and leaves in each d
  /// the iterate with the least residual.
  std::vector<Outcome> solve(std::span<const Correction<T>> corrections,
                             const Observers<T>& observers);
  /// Collective. One equation, until its residual has fallen by the factor `reduction`.
  Outcome solve(const Wide<T>* r, T* d, double reduction, Count max_iterations);
  /// Collective. d = M⁻¹r for each, by the preconditioner alone, which must not be null.
  void precondition(std::span<const Correction<T>> corrections);
  /// Collective. Of a residual that has no weights yet.
  Misfit misfit_of(const Wide<T>* r) { return start_from(0, r); }

 private:
  /// A right-hand side while it has a place in the block.
  struct Column {
    Count index;
    int place;
    const Wide<T>* r;
    T* d;
    Stopping stopping;
  };
  /// What one solve() shares among its columns.
  struct Call {
    const Limits& limits;
    const Observers<T>& observers;
    bool is_watched;  ///< Some rank has a monitor or a time limit.
    Stopwatch clock;
    bool is_cancelled = false;  ///< On this rank.
    std::vector<Column> columns = {};

    void show(const Progress& now) {
      is_cancelled = (observers.monitor && observers.monitor(now)) || is_cancelled;
    }
  };

  void admit(Call& call, std::span<const Correction<T>> corrections);
  /// Leaves the corrections in correction_, and how each ended in host_controls_.
  void run(Call& call, const std::vector<Column*>& columns);
  void offer_iterate(const Call& call, const std::vector<Column*>& columns, bool is_cut_short);
  void check(Column& column);
  void enqueue_batch();
  /// Puts r in a place as its residual.
  Misfit start_from(int place, const Wide<T>* r);
  /// Of the residual in that place.
  Misfit measure(int place);
  std::optional<Status> reason_to_stop(const Call& call);

  VectorSpace& space_;
  VectorSpace& unknowns_;
  std::unique_ptr<WeightedMatrix<T>> weighted_matrix_;  ///< Both are null without weights.
  std::unique_ptr<WeightedPreconditioner<T>> weighted_preconditioner_;
  SystemOperator<T>* matrix_;
  Preconditioner<T>* preconditioner_;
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
