#include <fmt/core.h>

#include "inputs.hpp"

namespace strake::cli {
namespace {

template <class T>
ExitStatus solve(const Arguments& arguments, const Options& options, Inputs& inputs,
                 Printer& printer) {
  const Matrix<T> matrix(std::move(inputs.matrix), options);
  const Vectors<T> b = right_hand_side(matrix, arguments.solve.rhs, inputs);
  Vectors<T> x = inputs.x0 ? Vectors<T>::read(matrix, std::move(*inputs.x0))
                           : Vectors<T>::zeros(matrix, b.columns());
  std::optional<Vectors<T>> modes;
  if (inputs.near_nullspace) modes = Vectors<T>::read(matrix, std::move(*inputs.near_nullspace));
  if (arguments.output) x.check_writable(*arguments.output);
  const std::vector<T> guess = arguments.solve.repeat > 1 ? x.to_host() : std::vector<T>();

  Report report;
  for (int round = 0; round < arguments.solve.repeat; ++round) {
    if (round > 0) x = Vectors<T>::from_host(matrix, guess, x.columns());
    Solver<T> solver = modes ? Solver<T>(matrix, options, *modes) : Solver<T>(matrix, options);
    if (printer.wants_progress(arguments.solve.progress)) {
      solver.set_monitor([&](const Progress& now) { printer.progress(now, b.columns()); });
    }
    report = solver.solve(b, x);
  }
  try {
    if (arguments.output) x.write(*arguments.output);
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("{}; the solve had ended as {}, with a residual of {:.3e}",
                            error.what(), to_string(report.status), report.residual));
  }
  printer.report(report);
  return report.status == Status::converged ? kDone : kAnswerIsNo;
}

}  // namespace

ExitStatus run_solve(const Job& job) {
  Inputs inputs = open_inputs(job);
  return with_scalar(job.options, inputs.is_complex(), [&]<class T>(T /*zero*/) {
    return solve<T>(job.arguments, job.options, inputs, job.printer);
  });
}

}  // namespace strake::cli
