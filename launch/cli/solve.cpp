#include <fmt/core.h>

#include <filesystem>

#include "commands.hpp"

namespace strake::cli {
namespace {

bool names_rhs_file(const std::string& rhs) {
  return rhs != "ones" && rhs != "row-sums" && rhs != "random";
}

struct Inputs {
  Input matrix;
  std::optional<Input> rhs;
  std::optional<Input> x0;

  [[nodiscard]] bool is_complex() const {
    return matrix.is_complex() || (rhs && rhs->is_complex()) || (x0 && x0->is_complex());
  }
};

Inputs open_inputs(const Context& context, const Arguments& arguments) {
  Inputs inputs{Input(context, arguments.matrix), {}, {}};
  try {
    if (names_rhs_file(arguments.solve.rhs)) inputs.rhs.emplace(context, arguments.solve.rhs);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("--rhs FILE|ones|row-sums|random: ") + error.what());
  }
  if (arguments.solve.x0) inputs.x0.emplace(context, *arguments.solve.x0);
  return inputs;
}

/// The solution may replace the initial guess, but no other input.
void refuse_overwriting_input(const Context& context, const Arguments& arguments,
                              const std::string& output) {
  const auto is_output = [&](const std::string& path) {
    std::error_code missing;
    return std::filesystem::is_regular_file(path, missing) &&
           std::filesystem::equivalent(path, output, missing);
  };
  bool clashes = context.rank() == 0 &&
                 (is_output(arguments.matrix) || is_output(arguments.config.value_or("")) ||
                  (names_rhs_file(arguments.solve.rhs) && is_output(arguments.solve.rhs)));
  MPI_Bcast(&clashes, 1, MPI_CXX_BOOL, 0, MPI_COMM_WORLD);
  if (clashes) {
    throw Error(ErrorCode::invalid_argument, "the output " + output + " is one of the inputs");
  }
}

template <class T>
Vectors<T> right_hand_side(const Matrix<T>& matrix, const std::string& rhs, Inputs& inputs) {
  if (inputs.rhs) return Vectors<T>::read(matrix, std::move(*inputs.rhs));
  if (rhs == "row-sums") return Vectors<T>::row_sums(matrix);
  return rhs == "random" ? Vectors<T>::random(matrix) : Vectors<T>::ones(matrix);
}

template <class T>
ExitStatus solve(const Arguments& arguments, const Options& options, Inputs& inputs,
                 Printer& printer) {
  const Matrix<T> matrix(std::move(inputs.matrix), options);
  const Vectors<T> b = right_hand_side(matrix, arguments.solve.rhs, inputs);
  Vectors<T> x = inputs.x0 ? Vectors<T>::read(matrix, std::move(*inputs.x0))
                           : Vectors<T>::zeros(matrix, b.columns());
  if (arguments.output) x.check_writable(*arguments.output);
  const std::vector<T> guess = arguments.solve.repeat > 1 ? x.to_host() : std::vector<T>();

  Report report;
  for (int round = 0; round < arguments.solve.repeat; ++round) {
    if (round > 0) x = Vectors<T>::from_host(matrix, guess, x.columns());
    Solver<T> solver(matrix, options);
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
  const Arguments& arguments = job.arguments;
  if (arguments.output) refuse_overwriting_input(job.context, arguments, *arguments.output);
  Inputs inputs = open_inputs(job.context, arguments);
  return with_scalar(job.options, inputs.is_complex(), [&]<class T>(T /*zero*/) {
    return solve<T>(arguments, job.options, inputs, job.printer);
  });
}

}  // namespace strake::cli
