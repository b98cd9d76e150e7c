#pragma once

#include <complex>

#include "arguments.hpp"
#include "printer.hpp"
#include "ranks.hpp"

namespace strake::cli {

enum ExitStatus : int {
  kDone = 0,
  kAnswerIsNo = 1,
  kBadInput = 2,
  kEnvironmentFailed = 3,
};

/// What every command starts from.
struct Job {
  const Arguments& arguments;
  Printer& printer;
  Options options;
  Context context;
  Ranks ranks;

  [[nodiscard]] Input open(const std::string& name, Role role) const {
    Input input(context, name, options, [this](const std::string& text) { printer.warning(text); });
    input.select(role);
    return input;
  }
  [[nodiscard]] Input open_matrix() const { return open(arguments.matrix, Role::matrix); }
};

/// For a failure that the other ranks may not know of, so that they cannot be waited for.
ExitStatus abort_job(const Error& error, Printer& printer);

ExitStatus run_solve(const Job& job);
ExitStatus run_info(const Job& job);
ExitStatus run_print(const Job& job);
ExitStatus run_check(const Job& job);
ExitStatus run_convert(const Job& job);
ExitStatus run_diff(const Job& job);
ExitStatus run_slice(const Job& job);
ExitStatus run_trsm(const Job& job);
ExitStatus run_trtri(const Job& job);
ExitStatus run_doctor(const Options& options, bool verifies, Printer& printer);

/// Calls body(T{}) for the scalar type that the options and the inputs call for.
template <class Body>
auto with_scalar(const Options& options, bool is_complex, Body body) {
  if (options.get("precision") == "single") {
    return is_complex ? body(std::complex<float>{}) : body(float{});
  }
  return is_complex ? body(std::complex<double>{}) : body(double{});
}

}  // namespace strake::cli
