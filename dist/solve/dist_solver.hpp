#pragma once

#include <memory>
#include <vector>

#include "dist/matrix/repartition.hpp"
#include "dist/solve/attempt.hpp"
#include "dist/solve/climb.hpp"

namespace strake::detail {

/// Sets up the first plan that suits the matrix, and moves to later ones as solves need them. The
/// matrix must outlive it. All calls are collective.
template <class T>
class DistSolver {
 public:
  DistSolver(const DistMatrix<T>& matrix, const Options& options,
             const DistVectors<T>* near_nullspace = nullptr);

  /// Takes up new values of the matrix, on the same pattern. It keeps the choices that were made.
  void refresh();

  /// Fills in all of the report but the seconds of reading.
  Report solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor);

 private:
  void choose_partition();
  /// The climb's plan, or the first after it that fits in memory. Notes the others in `attempts`.
  void set_up(Climb& climb, std::unique_ptr<Inspection<T>> inspection,
              std::vector<Report::Attempt>& attempts);
  Report climb(Block<const Wide<T>> b, Block<T> x, const Monitor& monitor);

  const DistMatrix<T>& given_;
  Runtime& runtime_;
  Options options_;
  std::unique_ptr<Repartition<T>> repartition_;
  std::unique_ptr<System<T>> system_;
  std::vector<Plan> plans_;
  std::size_t plan_ = 0;
  std::unique_ptr<Attempt<T>>
      attempt_;  ///< Of that plan; null if the next solve must start afresh.
  std::vector<Report::Attempt> passed_over_;
  double setup_seconds_ = 0;
};

}  // namespace strake::detail
