#include "dist/solve/augmented_solver.hpp"

#include "dist/solve/dist_solver.hpp"

namespace strake::detail {

template <class T>
AugmentedSolver<T>::AugmentedSolver(System<T>& given, const Options& options)
    : given_(given), options_(options) {}

template <class T>
AugmentedSolver<T>::~AugmentedSolver() = default;

template <class T>
void AugmentedSolver<T>::take_over(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                                   SolveRequest<T> request, Report& report) {
  const Stopwatch clock;
  Runtime& runtime = given_.matrix.runtime;
  if (!solver_) {
    augmented_ = std::make_unique<AugmentedSystem<T>>(given_);
    solver_ = std::make_unique<DistSolver<T>>(
        augmented_->matrix(),
        Options(options_).set("method", "auto").set("precond", "auto").set("partition", "rows"),
        SideData<T>{}, true);
  }
  const DistVectors<Wide<T>> rhs = augmented_->right_hand_side(b);
  DistVectors<T> solution(runtime, rhs.rows, b.columns);
  request.tolerances.atol = 0;
  request.limits.spent_iterations = report.iterations;
  request.limits.spent_seconds += clock.seconds();
  request.saver = nullptr;
  request.viewer = {};
  if (const Monitor given = request.monitor) {
    request.monitor = [given, before = static_cast<int>(report.attempts.size())](Progress now) {
      now.attempt += before;
      return given(now);
    };
  }
  runtime.comm().check_errors();
  Report square = solver_->solve_in_order(rhs.view(), solution.view(), request);

  for (Report::Attempt& attempt : square.attempts) {
    attempt.details.insert(0, attempt.details.empty() ? "augmented system" : "augmented system, ");
    report.attempts.push_back(attempt);
  }
  square.iterations = report.iterations += square.iterations;
  square.seconds.setup = report.seconds.setup +=
      report.seconds.solve + runtime.comm().max(clock.seconds()) - square.seconds.solve;
  report.seconds.solve = square.seconds.solve;
  if (square.status == Status::interrupted || square.status == Status::time_limit) {
    report.status = square.status;
    report.message = square.message;
  }
  if (square.status != Status::converged) return;
  augmented_->extract(solution.view(), x);
  square.attempts = std::move(report.attempts);
  square.options = Options(report.options).set("method", "auto").set("precond", "auto");
  square.checks += ", all in the augmented system";
  square.residual = measures_of<T>(given_, b, x).residual;
  report = std::move(square);
}

#define STRAKE_INSTANTIATE(T) template class AugmentedSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
