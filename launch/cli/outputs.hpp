// The files that a solving command writes.
#pragma once

#include <functional>

#include "arguments.hpp"
#include "printer.hpp"

namespace strake::cli {

bool names_plot(const std::string& history);
/// `text` is a plot if the name asks for one, and else CSV.
void write_history(const std::string& path, std::string text);

/// What fails in `write` says how the solve had ended. After it, a checkpoint that could not be
/// saved is an error, or a warning if the solve has converged.
void write_results(std::string_view status, double residual, const std::string& checkpoint_error,
                   const Printer& printer, const std::function<void()>& write);

}  // namespace strake::cli
