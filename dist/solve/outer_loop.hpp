// Iterative refinement around the driver. Each round recomputes the residual r of x in twice double
// precision, has the driver solve A·d = r, and adds d to x, until the verdict is final.
#pragma once

#include <vector>

#include "core/krylov/driver.hpp"
#include "dist/solve/accuracy.hpp"
#include "dist/solve/free_rows.hpp"

namespace strake::detail {

/// What the outer loop must know of the plan that its driver runs.
template <class T>
struct PlanFacts {
  FixedUnknowns<T>* fixed = nullptr;
  /// Those of the driver, if it has any. The pointer itself is null on a rank with no rows.
  std::optional<const double*> weights = {};
  const LeastSquares<T>* least_squares = nullptr;
  int products = 1;  ///< In one iteration.
  /// The driver's matrix, if it leaves the fixed rows to the outer loop.
  FreeRows<T>* free_rows = nullptr;
  bool has_large_errors = false;  ///< See Verdict::Facts.
};

/// What holds for one solve.
template <class T>
struct SolveRequest {
  Tolerances tolerances;
  Limits limits;
  Monitor monitor = {};
  IterateSaver<T>* saver = nullptr;
  std::function<bool()> stop_check = {};  ///< Asked during set-ups.
  IterateViewer<T> viewer = {};
};

/// What the set-up knows of a cycle that may estimate the error.
struct CycleTrust {
  /// By how much one application may understate the error, beyond what the condition number says.
  double margin;
  double least_condition = 1;  ///< Of the preconditioned matrix, whatever a solve may show.
};

/// The system and the driver must outlive it. It allocates only when made. All is collective.
template <class T>
class OuterLoop {
 public:
  /// How far the preconditioner can be believed.
  struct Trust {
    std::optional<CycleTrust> cycle;  ///< There is none unless the preconditioner is multigrid.
    /// See Verdict::Facts. x shows the units of the unknowns.
    std::function<bool(const T* x, Count iterations)> is_singular;
  };

  OuterLoop(System<T>& system, Driver<T>& driver, const PlanFacts<T>& facts);

  /// x holds the guess, and gets the best iterate.
  Result solve(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
               const SolveRequest<T>& request, const Trust& trust);
  /// Sets the residual and the backward error to those of x.
  void describe(MultiVectorView<const Wide<T>> b, MultiVectorView<const T> x, Result& result) {
    accuracy_.describe(b, x, residuals_[0], result);
  }

 private:
  /// A right-hand side while it has a place in the block.
  struct Column {
    Count index;
    const Wide<T>* b;
    T* x;
    Wide<T>* r;
    T* d;
    NormsOfRows rhs{};
    FieldMaxima largest{};  ///< Of x.
    std::unique_ptr<Verdict> verdict{};
  };

  /// False if the column's solution is known at once.
  bool admit(Column& column, const SolveRequest<T>& request, const Trust& trust);
  Residuals measure(Column& column);
  void remove_inconsistency(Column& column);
  void estimate_by_cycle(std::vector<Column>& columns, const CycleTrust& trust);
  /// False if no column wants another round.
  bool refine(std::vector<Column>& columns, const SolveRequest<T>& request,
              MultiVectorView<const T> x, const Stopwatch& clock);
  bool raises_residual(Column& column);
  void take_correction(Column& column, const Outcome& outcome);
  void note_convergence(const Outcome& outcome, double start);
  [[nodiscard]] double hidden_by_heavy_rows(const Column& column, const Outcome& outcome);

  System<T>& system_;
  Driver<T>& driver_;
  PlanFacts<T> facts_;
  Accuracy<T> accuracy_;
  MultiVector<Wide<T>> residuals_;
  MultiVector<T> corrections_;
  /// Of the preconditioned matrix, as the latest long solve has shown it.
  std::optional<double> condition_;
};

}  // namespace strake::detail
