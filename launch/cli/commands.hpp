#pragma once

#include <complex>

#include "arguments.hpp"
#include "printer.hpp"

namespace strake::cli {

enum ExitStatus : int {
  kDone = 0,
  kAnswerIsNo = 1,
  kBadInput = 2,
  kEnvironmentFailed = 3,
};

ExitStatus run_solve(const Arguments& arguments, Printer& printer);
ExitStatus run_info(const Arguments& arguments, Printer& printer);

/// Calls body(T{}) for the scalar type that the options and the inputs call for.
template <class Body>
ExitStatus with_scalar(const Options& options, bool is_complex, Body body) {
  if (options.get("precision") == "single") {
    return is_complex ? body(std::complex<float>{}) : body(float{});
  }
  return is_complex ? body(std::complex<double>{}) : body(double{});
}

}  // namespace strake::cli
