#include "inputs.hpp"
#include "outputs.hpp"
#include "signals.hpp"

namespace strake::cli {
namespace {

template <class T>
ExitStatus solve(const Job& job, Inputs& inputs) {
  const Arguments& arguments = job.arguments;
  Printer& printer = job.printer;
  const Options& options = job.options;
  const LoadedSystem<T> system(std::move(inputs.system), options);
  const Matrix<T>& matrix = system.matrix();
  const Orientation along = orientation_of(options);
  const Vectors<T> b = inputs.rhs ? Vectors<T>::read(matrix, std::move(*inputs.rhs), along.b)
                                  : generated_rhs(matrix, arguments.solve.rhs, options.get("op"));
  Vectors<T> x = inputs.x0 ? Vectors<T>::read(matrix, std::move(*inputs.x0), along.x)
                           : Vectors<T>::zeros(matrix, b.columns(), along.x);
  if (arguments.output) x.check_writable(*arguments.output);
  const std::vector<T> guess = arguments.solve.repeat > 1 ? x.to_host() : std::vector<T>();

  const bool shows_progress = printer.wants_progress(arguments.solve.progress);
  const bool keeps_history = arguments.solve.history && job.context.rank() == 0;
  std::vector<Progress> history;
  const auto monitor = [&](const Progress& now) {
    if (shows_progress) printer.progress(now, b.columns());
    if (keeps_history) history.push_back(now);
    return stop_was_signalled.load();
  };
  Report report;
  for (int round = 0; round < arguments.solve.repeat; ++round) {
    if (round > 0) x = Vectors<T>::from_host(matrix, guess, x.columns(), along.x);
    history.clear();
    Solver<T> solver = system.make_solver(options);
    if (shows_progress || keeps_history || arguments.solve.checkpoint) {
      solver.set_monitor(monitor);
      solver.set_stop_check([] { return stop_was_signalled.load(); });
    }
    solver.set_checkpoint(arguments.solve.checkpoint.value_or(""));
    report = solver.solve(b, x);
  }
  write_results(to_string(report.status), report.residual, report.checkpoint_error, printer, [&] {
    if (arguments.output) x.write(*arguments.output);
    job.ranks.on_first([&] {
      if (const std::optional<std::string>& path = arguments.solve.history)
        write_history(*path, (names_plot(*path) ? history_svg : history_csv)(history, report));
    });
  });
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
