#pragma once

#include <memory>
#include <optional>

#include "core/krylov/driver.hpp"
#include "dist/amg/multigrid.hpp"
#include "dist/matrix/dist_product.hpp"
#include "dist/matrix/dist_vectors.hpp"
#include "dist/solve/choices.hpp"

namespace strake::detail {

/// One set-up: resolves "auto", and builds the storage, the preconditioner and the driver. The
/// matrix must outlive it. All calls are collective.
template <class T>
class DistSolver {
 public:
  /// `near_nullspace` is only read here.
  DistSolver(const DistMatrix<T>& matrix, const Options& options,
             const DistVectors<T>* near_nullspace = nullptr);

  /// Takes up new values of the matrix, on the same pattern. It keeps the choices that were made.
  void refresh();

  /// Fills in all of the report but its seconds.
  Report solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor);

 private:
  void set_up(const DistVectors<T>* near_nullspace);
  void build_preconditioner(Inspection<T>& inspection, const DistVectors<T>* near_nullspace);
  void factorise(Inspection<T>& inspection);
  void build_driver();
  Outcome iterate(Block<const Wide<T>> b, Block<T> x, const Monitor& monitor);
  /// Why the system has no solution, if that is known.
  std::optional<std::string> inconsistency(Block<const Wide<T>> b, const Outcome& outcome);
  /// What to add to the message of a solve that did not converge.
  std::string advice(const Outcome& outcome);

  const DistMatrix<T>& matrix_;
  Runtime& runtime_;
  Options options_;
  DistProduct<T> product_;
  VectorSpace space_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;
  Multigrid<T>* multigrid_ = nullptr;  ///< The preconditioner, if it is that.
  Report described_;                   ///< What the set-up has to say.
  /// Why there can be no iteration.
  std::optional<std::pair<Status, std::string>> obstacle_;
  double refinement_rate_ = 0;
  bool is_resolved_ = false;
  std::unique_ptr<Driver<T>> driver_;
};

}  // namespace strake::detail
