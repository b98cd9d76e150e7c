#include "outputs.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace strake::cli {

bool names_plot(const std::string& history) {
  return format_for(Output::history, history) == FileFormat::svg;
}

void write_history(const std::string& path, std::string text) {
  if (format_for(Output::history, path) == FileFormat::tsv) std::ranges::replace(text, ',', '\t');
  write_file(path, text);
}

void write_results(std::string_view status, double residual, const std::string& checkpoint_error,
                   const Printer& printer, const std::function<void()>& write) {
  try {
    write();
    if (checkpoint_error.empty()) return;
    if (status != "converged") throw Error(ErrorCode::io, checkpoint_error);
    printer.warning(checkpoint_error);
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("{}; the solve had ended as {}, with a residual of {:.3e}",
                            error.what(), status, residual));
  }
}

}  // namespace strake::cli
