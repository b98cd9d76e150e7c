#pragma once

#include <memory>
#include <optional>

#include "core/krylov/driver.hpp"
#include "dist/matrix/dist_product.hpp"
#include "dist/matrix/dist_vectors.hpp"
#include "dist/matrix/inspect.hpp"

namespace strake::detail {

/// One set-up: resolves "auto", and builds the storage, the preconditioner and the driver. The
/// matrix must outlive it. Both calls are collective.
template <class T>
class DistSolver {
 public:
  DistSolver(const DistMatrix<T>& matrix, const Options& options);

  /// Fills in all of the report but its seconds.
  Report solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor);

 private:
  void build_preconditioner(const MatrixDiagonal<T>& diagonal);
  void factorise(const MatrixDiagonal<T>& diagonal);
  /// What to add to the message of a solve that did not converge.
  std::string advice(const Outcome& outcome);

  const DistMatrix<T>& matrix_;
  Runtime& runtime_;
  Options options_;
  DistProduct<T> product_;
  VectorSpace space_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;
  Report described_;  ///< What the set-up has to say.
  /// Why there can be no iteration.
  std::optional<std::pair<Status, std::string>> obstacle_;
  double refinement_rate_ = 0;
  std::unique_ptr<Driver<T>> driver_;
};

}  // namespace strake::detail
