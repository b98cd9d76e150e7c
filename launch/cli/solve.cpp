#include <fmt/core.h>

#include "inputs.hpp"

namespace strake::cli {
namespace {

template <class T>
ExitStatus solve(const Job& job, Inputs& inputs) {
  const Arguments& arguments = job.arguments;
  Printer& printer = job.printer;
  Options options = job.options;
  // The host must look after every iteration to see each residual.
  if (arguments.solve.history && options.get("batch") == "auto") options.set("batch", 1);
  const Matrix<T> matrix(std::move(inputs.matrix), options);
  const Vectors<T> b = right_hand_side(matrix, arguments.solve.rhs, inputs);
  Vectors<T> x = inputs.x0 ? Vectors<T>::read(matrix, std::move(*inputs.x0), Along::columns)
                           : Vectors<T>::zeros(matrix, b.columns(), Along::columns);
  std::optional<Vectors<T>> modes;
  if (inputs.near_nullspace) modes = Vectors<T>::read(matrix, std::move(*inputs.near_nullspace));
  if (arguments.output) x.check_writable(*arguments.output);
  const std::vector<T> guess = arguments.solve.repeat > 1 ? x.to_host() : std::vector<T>();

  const bool shows_progress = printer.wants_progress(arguments.solve.progress);
  const bool keeps_history = arguments.solve.history && job.context.rank() == 0;
  std::vector<Progress> history;
  const auto monitor = [&](const Progress& now) {
    if (shows_progress) printer.progress(now, b.columns());
    if (keeps_history) history.push_back(now);
    return false;
  };
  Report report;
  for (int round = 0; round < arguments.solve.repeat; ++round) {
    if (round > 0) x = Vectors<T>::from_host(matrix, guess, x.columns(), Along::columns);
    history.clear();
    Solver<T> solver = modes ? Solver<T>(matrix, options, *modes) : Solver<T>(matrix, options);
    if (shows_progress || keeps_history) solver.set_monitor(monitor);
    report = solver.solve(b, x);
  }
  try {
    if (arguments.output) x.write(*arguments.output);
    if (arguments.solve.history)
      write_history(job.context, *arguments.solve.history, history, report);
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("{}; the solve had ended as {}, with a residual of {:.3e}",
                            error.what(), to_string(report.status), report.residual));
  }
  printer.report(to_json(report));
  return report.status == Status::converged ? kDone : kAnswerIsNo;
}

}  // namespace

ExitStatus run_solve(const Job& job) {
  Inputs inputs = open_inputs(job);
  return with_scalar(job.options, inputs.is_complex(),
                     [&]<class T>(T /*zero*/) { return solve<T>(job, inputs); });
}

}  // namespace strake::cli
