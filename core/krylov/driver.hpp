// The driver of all Krylov methods. It solves A·d = r from d = 0 by a sequence of runs:
//
//     s = r − A·d, in extended precision
//     the method solves A·e = scale·s approximately, from e = 0
//     d += e / scale, if that lowers the recomputed residual
//
// Here `scale` is a power of two that brings ‖s‖ near 1. A GMRES restart, a recovery from breakdown
// and the replacement of a recurrence residual that has drifted are all simply the next run.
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

/// Collective. Gets the best iterate so far, before each call of the monitor within a run.
template <class T>
using IterateViewer = std::function<void(MultiVectorView<const T> x)>;

/// Receives copies of the iterate during a solve, as for a checkpoint. The solve is not affected.
template <class T>
class IterateSaver {
 public:
  virtual ~IterateSaver() = default;

  /// Whether it wants a copy now. This call is not collective.
  [[nodiscard]] virtual bool is_due() const = 0;
  /// Collective. `is_last` if a limit or a monitor is ending the solve.
  virtual void take(MultiVectorView<const T> x, bool is_last) = 0;
};

struct DriverSettings {
  Count global_rows;
  int restart;
  std::optional<int> batch;  ///< The steps between two checks by the host.
  Count patience;            ///< See stagnation_window_for.
  Count first_row = 0;
  int width = 1;  ///< The number of right-hand sides that are solved together.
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

/// The callbacks that observe a solve.
template <class T>
struct Observers {
  Monitor monitor = {};
  IterateSaver<T>* saver = nullptr;
  /// The solution being corrected. The saver and the viewer receive it with the corrections added.
  MultiVectorView<const T> x{nullptr};
  IterateViewer<T> viewer = {};
};

/// A run is made of batches of steps, within which the device never waits for the host.
template <class T>
class Driver {
 public:
  /// Collective. Allocates everything that solves need, and records a batch as a graph if it can.
  /// It invalidates any other driver on the same operators.
  Driver(VectorSpace& space, SystemOperator<T>& matrix, Preconditioner<T>* preconditioner,
         MakeMethod<T>* make_method, const DriverSettings& settings,
         const LeastSquares<T>* least_squares = nullptr);

  [[nodiscard]] int width() const { return static_cast<int>(rhs_.columns); }
  /// A vector of the rows that holds nothing between calls.
  Wide<T>* spare_vector() { return residual_[0]; }

  /// Collective. Solves up to width() equations together, each from d = 0, and leaves in each d
  /// the iterate with the least residual.
  std::vector<Outcome> solve(std::span<const Correction<T>> corrections,
                             const Observers<T>& observers);
  /// Collective. Solves one equation, until its residual has fallen by the factor `reduction`.
  Outcome solve(const Wide<T>* r, T* d, double reduction, Count max_iterations);
  /// Collective. Sets d = M⁻¹r for each equation. There must be a preconditioner.
  void precondition(std::span<const Correction<T>> corrections);
  /// Collective. Measures an unweighted residual in the driver's norm.
  ResidualNorms residual_norms_of(const Wide<T>* r) { return start_from(0, r); }

 private:
  /// A right-hand side that is being solved. It is column `index` of the caller's system, and
  /// column `place` of the driver's multivectors.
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
  /// Makes one run. It leaves the corrections in correction_, and the reason why each column
  /// stopped in host_controls_.
  void run(Call& call, const std::vector<Column*>& columns);
  /// Gives the saver the current iterate, if a copy is due.
  void offer_iterate(const Call& call, const std::vector<Column*>& columns, bool is_cut_short);
  void view_iterate(const Call& call, const std::vector<Column*>& columns);
  /// The corrections of the earlier runs, in the columns of the caller's system.
  MultiVector<T> earlier_corrections(const Call& call);
  /// Adds a run's scaled correction e, which it overwrites, to the column's earlier ones.
  void add_run(const Column& column, T* e);
  /// Recomputes the residual after a run, and accepts the run's correction if that is smaller.
  void check(Column& column);
  void enqueue_batch();
  /// Copies r, with any weights, into column `place` of residual_, and measures it.
  ResidualNorms start_from(int place, const Wide<T>* r);
  /// Measures column `place` of residual_.
  ResidualNorms measure(int place);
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
  MultiVector<Wide<T>> residual_;
  /// The scaled residuals. They overwrite residual_ where they can, and are otherwise in own_rhs_.
  MultiVectorView<T> rhs_{nullptr};
  MultiVector<T> own_rhs_;
  MultiVector<T> correction_;
  Buffer<T> gradient_;
  std::unique_ptr<Method> method_;
  Recording recorded_batch_;
};

}  // namespace strake::detail
