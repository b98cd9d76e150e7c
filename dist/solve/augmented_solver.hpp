#pragma once

#include <memory>

#include "dist/solve/augmented_system.hpp"
#include "dist/solve/outer_loop.hpp"

namespace strake::detail {

template <class T>
class DistSolver;

/// Solves a least-squares problem through its augmented system, with the plans that `auto` has for
/// square matrices. The system and the options must outlive it.
template <class T>
class AugmentedSolver {
 public:
  /// Local. The set-up is left to the first solve, and is for the values of that time.
  AugmentedSolver(System<T>& given, const Options& options);
  AugmentedSolver(const AugmentedSolver&) = delete;
  AugmentedSolver& operator=(const AugmentedSolver&) = delete;
  ~AugmentedSolver();

  /// Collective. Takes over from a solve that has failed, and amends its report. Unless it
  /// converges, x is as it was.
  void take_over(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x, SolveRequest<T> request,
                 Report& report);

 private:
  System<T>& given_;
  const Options& options_;
  std::unique_ptr<AugmentedSystem<T>> augmented_;
  std::unique_ptr<DistSolver<T>> solver_;
};

}  // namespace strake::detail
