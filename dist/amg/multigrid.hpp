// The preconditioner amg: one V-cycle of smoothed aggregation. docs/multigrid.md has the method.
#pragma once

#include <strake/options.hpp>

#include <memory>

#include <strake/report.hpp>
#include "core/operator.hpp"
#include "dist/amg/balancing.hpp"
#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// All calls are collective.
template <class T>
class Multigrid : public Preconditioner<T> {
 public:
  /// Takes up new values of the matrix. It keeps the aggregates and every pattern.
  virtual void refresh(bool is_hermitian) = 0;
  /// Moves the cycle to double precision.
  virtual void widen() = 0;

  /// For a profile, after a cycle: enqueues again its part from that level down.
  virtual void cycle_from(std::size_t depth) = 0;
  /// The values and vectors that a cycle must move on one level, on all ranks.
  [[nodiscard]] virtual double level_bytes(std::size_t depth) const = 0;

  /// Local. False if the cycle is in double precision already, or may not be.
  [[nodiscard]] virtual bool can_widen() const = 0;
  /// Local. How many null vectors the coarsest level has shown.
  [[nodiscard]] virtual Count nullity() const = 0;
  /// Local.
  [[nodiscard]] virtual const Report::Multigrid& description() const = 0;
};

/// Collective. Refuses vectors that cannot be a near-null space of the matrix. They may be null.
template <class T>
void check_near_nullspace(const DistMatrix<T>& matrix, const DistVectors<T>* vectors);

/// Collective. The matrix must outlive it, and have no zero on its diagonal. `near_nullspace` may
/// be null. In the options, block_size is resolved. `fixed` marks the decoupled rows
/// that the cycle is to leave at zero; it must outlive the result too.
template <class T>
std::unique_ptr<Multigrid<T>> make_multigrid(const DistMatrix<T>& matrix, bool is_hermitian,
                                             const DistVectors<T>* near_nullspace, FixedRows fixed,
                                             const Options& options);

}  // namespace strake::detail
