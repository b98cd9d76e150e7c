// Algebraic multigrid as a preconditioner: one V-cycle on a hierarchy of smoothed aggregation.
// docs/multigrid.md describes the method, and names the file for each of its steps.
#pragma once

#include <strake/report.hpp>

#include <memory>

#include "dist/amg/level_solver.hpp"
#include "dist/amg/scaling.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// The precision in which the cycle is stored. A matrix in single precision ignores it.
enum class CyclePrecision {
  automatic,  ///< Single, with large matrices in half, unless rounding would harm the cycle.
  single,
  wide,
};

template <class T>
struct MultigridSettings {
  int node_size = 1;     ///< The unknowns at each node. It must divide the number of rows.
  double threshold = 0;  ///< A connection is strong above this share of its row's strongest.
  /// Coarsening stops at a level with at most this many rows. 0 selects kDefaultCoarseRows.
  Count coarse_rows = 0;
  CyclePrecision precision = CyclePrecision::automatic;
  /// A smoother S is used as x += S·(b − A·x), once before and once after the coarse correction, on
  /// every level but the coarsest.
  LevelSolverFactory<T> smoother = {};
  /// It is used on the coarsest level, however large that is.
  LevelSolverFactory<T> coarse_solver = {};
};

/// All calls are collective, unless they are marked as local.
///
/// apply_adjoint() runs the cycle for Aᴴ on the same hierarchy. If A is not Hermitian,
/// prepare_adjoint() repeats the numeric set-up from the matrix's present values, and the cycle
/// then takes about twice the memory.
template <class T>
class Multigrid : public Preconditioner<T> {
 public:
  /// Takes up new values of the matrix. It keeps the aggregates and every pattern, and voids any
  /// recording.
  virtual void update(bool is_hermitian) = 0;
  /// Moves the cycle to double precision. The given parts are made anew.
  virtual void widen() = 0;

  /// For a profile: enqueues again the part of the last cycle from that level down.
  virtual void cycle_from(std::size_t depth) = 0;
  /// The bytes of values and vectors that a cycle must move on one level, summed over the ranks.
  [[nodiscard]] virtual double level_bytes(std::size_t depth) const = 0;

  /// Local. False if the cycle is in double precision already, or must stay in single.
  [[nodiscard]] virtual bool can_widen() const = 0;
  /// Local. The number of null vectors that the built-in coarse solver has found.
  [[nodiscard]] virtual Count nullity() const = 0;
  /// Local.
  [[nodiscard]] virtual const Report::Multigrid& description() const = 0;
};

/// Collective. Refuses vectors that cannot be a near-null space of the matrix. They may be null.
template <class T>
void check_near_nullspace(const DistMatrix<T>& matrix, const DistVectors<T>* vectors);

/// Collective. The matrix must have no zero on its diagonal. `near_nullspace` may be null. `fixed`
/// marks decoupled rows, which the cycle leaves at zero. The matrix and the marks must outlive the
/// result.
template <class T>
std::unique_ptr<Multigrid<T>> make_multigrid(const DistMatrix<T>& matrix, bool is_hermitian,
                                             const DistVectors<T>* near_nullspace, FixedRows fixed,
                                             MultigridSettings<T> settings);

}  // namespace strake::detail
