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
  void resolve_methods(const MatrixDiagonal<T>& diagonal);
  void build_preconditioner(const Buffer<T>& diagonal);
  void check_shapes(const DistVectors<T>& b, const DistVectors<T>& x) const;
  /// What to add to the message of a solve that did not converge.
  std::string advice(const Outcome& outcome);

  const DistMatrix<T>& matrix_;
  Runtime& runtime_;
  Options options_;
  DistProduct<T> product_;
  VectorSpace space_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;
  std::optional<Count> zero_pivot_;
  std::unique_ptr<Driver<T>> driver_;
};

}  // namespace strake::detail
