// The V-cycle, in the precision of S. On each level but the last, starting from x = 0:
//
//   x ← x + S·(b − A·x)             pre-smoothing
//   x ← x + α·P·cycle(R·(b − A·x))  coarse correction
//   x ← x + S·(b − A·x)             post-smoothing
//
// The adjoint of this map is the same cycle with Aᴴ and Sᴴ, which restricts by Pᴴ and prolongs by
// Rᴴ. Every step of the built-in smoother is one kernel, fused with its product.
#pragma once

#include <deque>

#include "dist/amg/galerkin_product.hpp"
#include "dist/amg/level_operator.hpp"
#include "dist/amg/level_solver.hpp"
#include "dist/amg/scaling.hpp"
#include "dist/amg/smoother.hpp"

namespace strake::detail {

/// A Hierarchy gives it values level by level, and may do so again with new values. The patterns
/// must outlive it, and all calls that are not const are collective.
template <class S>
class Cycle {
 public:
  using W = Wide<S>;

  /// An empty function selects the built-in part.
  Cycle(Padding padding, bool allows_half, MakeLevelSolver<S> smoother,
        MakeLevelSolver<S> coarse_solver)
      : padding_(padding),
        allows_half_(allows_half),
        make_smoother_(std::move(smoother)),
        make_coarse_solver_(std::move(coarse_solver)) {}

  [[nodiscard]] bool has_coarse_solver() const { return static_cast<bool>(make_coarse_solver_); }
  [[nodiscard]] bool is_recordable() const;

  /// From now on, new values are stored for the adjoint cycle too.
  void include_adjoint() { includes_adjoint_ = true; }
  /// The first call for a set of values. Returns false if the scales are too far apart for single
  /// precision.
  bool set_scaling(const NodePattern& pattern, const ScaledLevel<W>& finest);
  /// Returns a bound on the spectral radius of the scaled level, which is an estimate by Lanczos if
  /// the caller needs that. For a scalar level it must follow set_transfers().
  double set_level(std::size_t depth, const NodePattern& pattern, const ScaledLevel<W>& level,
                   bool is_last, bool needs_radius);
  /// Ends the hierarchy with an explicit inverse, in place of set_level().
  void set_inverse(std::size_t depth, const NodePattern& pattern, const W* values);
  void set_transfers(std::size_t depth, const GalerkinProduct& galerkin, Transfers<W> transfers,
                     const ScaledLevel<W>& fine, const ScaledLevel<W>& coarse);
  /// Follows the last level. The levels share the sums that estimate their spectra.
  void finish_smoothers();
  /// The last call for a set of values. It makes the given parts, or updates them.
  void update_solvers();
  /// Calls prepare_adjoint() on those of the given parts that have not had it.
  void prepare_adjoint_solvers();

  void reserve(int columns);

  /// T is S or W. It only enqueues work.
  template <class T>
  void apply(MultiVectorView<const T> r, MultiVectorView<T> z, bool is_adjoint) {
    if constexpr (std::is_same_v<T, S>) {
      run({.r = r, .z = z}, is_adjoint);
    } else {
      run({.wide_r = r, .wide_z = z}, is_adjoint);
    }
  }

  /// See Multigrid::cycle_from and Multigrid::level_bytes. The second is collective.
  void run_from(std::size_t depth) { descend(depth, nullptr, false); }
  [[nodiscard]] double bytes_at(std::size_t depth) const;
  /// Collective. Whether any rank stores each level's matrix in half precision.
  [[nodiscard]] std::vector<bool> levels_in_half() const;

 private:
  struct Level {
    explicit Level(const NodePattern& pattern) : matrix(pattern) {}

    /// It holds the inverse on a level with neither weights nor a solver.
    LevelOperator<S> matrix;
    std::vector<double> weights;  ///< Of the built-in smoother.
    // A level with a given part has the matrix that the part sees, and the part.
    std::optional<ResultMatrix<S>> solvers_matrix;
    std::unique_ptr<LevelSolver<S>> solver;
    bool solver_has_adjoint = false;
    MultiVector<S> b;
    std::array<MultiVector<S>, 2> x;
    MultiVector<S> correction;  ///< From a given smoother.
  };
  /// Between a level and the next.
  struct TransferOperators {
    explicit TransferOperators(const GalerkinProduct& galerkin)
        : restriction(galerkin.restriction()), prolongator(galerkin.prolongator()) {}

    LevelOperator<S> restriction;
    LevelOperator<S> prolongator;
    double weight = 1;  ///< Of the coarse correction.
  };
  /// The caller's vectors. Those of one precision are set, and the others are null.
  struct CallerVectors {
    MultiVectorView<const S> r{nullptr};
    MultiVectorView<S> z{nullptr};
    MultiVectorView<const W> wide_r{nullptr};
    MultiVectorView<W> wide_z{nullptr};
    const S* output_factors = nullptr;
  };
  /// y = old + b_weight·b + product_weight·(M·x). A vector with no data is zero.
  struct Step {
    MultiVectorView<S> x{nullptr};
    double product_weight = 1;
    MultiVectorView<S> b{nullptr};
    double b_weight = 0;
    MultiVectorView<S> old{nullptr};
    MultiVectorView<S> y{nullptr};
    const CallerVectors* output = nullptr;  ///< If set, the result goes there and not to y.
  };

  Level& level_at(std::size_t depth, const NodePattern& pattern);
  void set_solvers_matrix(Level& stored, const ScaledLevel<W>& level);
  [[nodiscard]] bool stores_adjoint() const { return includes_adjoint_ && !is_hermitian_; }
  /// A Hermitian hierarchy is its own adjoint.
  [[nodiscard]] bool transposes(bool is_adjoint) const { return is_adjoint && !is_hermitian_; }

  void run(CallerVectors vectors, bool is_adjoint);
  /// Each runs the cycle from a level down, for that level's b, and returns where the result is.
  /// If `output` is set, the result goes there instead.
  MultiVectorView<S> descend(std::size_t depth, const CallerVectors* output, bool is_adjoint);
  MultiVectorView<S> descend_fused(std::size_t depth, const CallerVectors* output, bool is_adjoint);
  MultiVectorView<S> descend_with_solver(std::size_t depth, const CallerVectors* output,
                                         bool is_adjoint);
  /// Restricts the residual, runs the cycle on the next level, and does `step` with the result as
  /// its x and the prolongator as its M.
  void correct(std::size_t depth, MultiVectorView<S> residual, Step step, bool is_adjoint);
  /// A null matrix stands for the identity on the level that has `rows` rows.
  void run_step(ScaledProduct<S>* matrix, const Step& step, Index rows = 0);
  ScaledProduct<S>* matrix_at(std::size_t depth, bool is_adjoint);

  Padding padding_;
  bool allows_half_;
  MakeLevelSolver<S> make_smoother_;
  MakeLevelSolver<S> make_coarse_solver_;
  bool is_hermitian_ = true;
  bool includes_adjoint_ = false;
  // The preconditioner is gain · diag(right_factors) · cycle · diag(left_factors)ᴴ.
  Buffer<S> left_factors_;
  Buffer<S> right_factors_;  ///< Empty if they equal the left ones.
  double gain_ = 1;
  std::deque<Level> levels_;
  std::deque<TransferOperators> transfers_;
  std::vector<LevelPosition> awaiting_spectra_;
};

}  // namespace strake::detail
