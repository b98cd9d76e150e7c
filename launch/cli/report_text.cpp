#include "report_text.hpp"

#include <fmt/core.h>

#include <utility>

namespace strake::cli {
namespace {

double real(const Json& object, const char* key) { return object.at(key); }
std::int64_t whole(const Json& object, const char* key) { return object.at(key); }

std::string after(const char* lead, const std::string& text) {
  return text.empty() ? "" : lead + text;
}

std::string text_of_multigrid(const Json& report) {
  const Json& multigrid = report.at("multigrid");
  if (multigrid.is_null()) return "";
  const std::string coarsest = word(multigrid, "coarsest");
  std::string text = fmt::format(
      "multigrid   complexity {:.2f}, {} precision, last level by {}, peak memory {:.1f} MiB\n"
      "            level{:>13}{:>14}  ranks  precision\n",
      real(multigrid, "operator_complexity"), word(multigrid, "precision"),
      coarsest == "dense" ? "its inverse" : "the " + coarsest,
      real(report, "peak_device_bytes") / 0x1p20, "rows", "entries");
  int depth = 0;
  for (const Json& level : multigrid.at("levels")) {
    text +=
        fmt::format("{:17}{:13}{:14}{:7}  {}\n", ++depth, whole(level, "rows"), whole(level, "nnz"),
                    whole(level, "ranks"), level.at("precision").get<std::string>());
  }
  if (word(multigrid, "near_nullspace") == "found")
    text += "            with the rigid-body modes, found from the matrix\n";
  const char* lead = "its set-up  ";
  for (const auto& [phase, spent] : multigrid.at("seconds").items())
    text += fmt::format("{}{} {:.4f}", std::exchange(lead, ", "), phase, spent.get<double>());
  return text + "\n";
}

std::string text_of_attempts(const Json& attempts) {
  if (attempts.size() == 1) return "";
  std::string text;
  int number = 0;
  for (const Json& attempt : attempts) {
    const Json& seconds = attempt.at("seconds");
    text += fmt::format("attempt {:<4}{} + {}{}: {} iterations to {:.1e} in {:.4f} s{}\n", ++number,
                        word(attempt, "method"), word(attempt, "precond"),
                        after(", ", word(attempt, "details")), whole(attempt, "iterations"),
                        real(attempt, "residual"), real(seconds, "setup") + real(seconds, "solve"),
                        after("; ", word(attempt, "reason")));
  }
  return text;
}

std::string text_of_profile(const Json& profile) {
  if (profile.empty()) return "";
  std::string text =
      fmt::format("profile     {:26}{:>7}{:>11}{:>9}\n", "phase", "calls", "ms", "GB/s");
  for (const Json& phase : profile) {
    const double seconds = real(phase, "seconds");
    const bool has_rate = real(phase, "bytes") > 0 && seconds > 0;
    text +=
        fmt::format("{:12}{:26}{:7}{:11.3f}{:>9}\n", "", word(phase, "name"), whole(phase, "calls"),
                    1e3 * seconds,
                    has_rate ? fmt::format("{:.1f}", real(phase, "bytes") / seconds / 1e9) : "-");
  }
  return text;
}

std::string text_of_accuracy(const Json& report) {
  const Json& error = report.at("error_estimate");
  std::string text = fmt::format(
      "accuracy    backward error {:.1e}, error estimate {}\n"
      "checked     {}\n",
      real(report, "backward_error"),
      error.is_null() ? "none" : fmt::format("{:.1e}", error.get<double>()),
      word(report, "checks"));
  if (word(report, "status") == "converged" && !word(report, "message").empty())
    text += fmt::format("note        {}\n", word(report, "message"));
  return text;
}

std::string text_of_extras(const Json& report) {
  std::string text;
  if (const std::int64_t fixed = whole(report, "fixed_unknowns"); fixed > 0)
    text += fmt::format(", {} fixed unknown{}", fixed, fixed == 1 ? "" : "s");
  if (whole(report, "columns") > 1)
    text += fmt::format("\ncolumns     {}", whole(report, "columns"));
  return text;
}

std::string text_of_projection(const Json& report) {
  if (real(report, "projection") == 0) return "";
  return fmt::format("projection  {:.1e} of b's norm was removed to make the system consistent\n",
                     real(report, "projection"));
}

std::string text_of_advice(const Json& report) {
  // A server of an earlier release sends none.
  const std::string advice = report.value("advice", "");
  return advice.empty() ? "" : fmt::format("advice      {}\n", advice);
}

/// One line for each node, with its parts indented below it.
std::string text_of_plan(const Json& node, int depth = 0) {
  const std::string role = word(node, "role");
  std::string text = fmt::format("{:{}}{}{}{}\n", depth == 0 ? "plan" : "", 12 + 2 * depth,
                                 role.empty() ? "" : role + ": ", word(node, "name"),
                                 after(", ", word(node, "details")));
  for (const Json& part : node.at("parts")) text += text_of_plan(part, depth + 1);
  return text;
}

std::string text_of_method(const Json& report) {
  if (!word(report, "factorisation").empty()) {
    return fmt::format("{}, {} by {}", word(report, "method"), word(report, "factorisation"),
                       word(report, "factorised_by"));
  }
  std::string text =
      fmt::format("{}, preconditioner {}", word(report, "method"), word(report, "precond"));
  if (const Json& attempts = report.at("attempts"); attempts.size() == 1)
    text += after(", ", word(attempts.front(), "details"));
  if (real(report, "shift") > 0)
    text += fmt::format(", with its diagonal shifted by {:.3g}", real(report, "shift"));
  return text;
}

}  // namespace

std::string text_of_report(const Json& report) {
  const Json& seconds = report.at("seconds");
  return fmt::format(
      "status      {}{}\n"
      "iterations  {}\n"
      "residual    {:.3e}\n{}"
      "matrix      {} rows, {} entries, stored as {}{}\n"
      "method      {}\n{}"
      "ran on      {} rank{}, device {}, transport {}, partition {}, halo {}\n"
      "seconds     read {:.4f}, setup {:.4f}{}, solve {:.4f}\n{}{}",
      word(report, "status"), report.at("resumed") ? ", resumed from the checkpoint" : "",
      whole(report, "iterations"), real(report, "residual"),
      text_of_projection(report) + text_of_accuracy(report), whole(report, "rows"),
      whole(report, "nnz"), word(report, "storage"), text_of_extras(report), text_of_method(report),
      text_of_plan(report.at("plan")), whole(report, "ranks"),
      whole(report, "ranks") == 1 ? "" : "s", word(report, "device"), word(report, "transport"),
      word(report.at("options"), "partition"), whole(report, "halo"), real(seconds, "read"),
      real(seconds, "setup"), report.at("reused_setup") ? " (reused)" : "", real(seconds, "solve"),
      text_of_attempts(report.at("attempts")),
      text_of_multigrid(report) + text_of_profile(report.at("profile")) + text_of_advice(report));
}

}  // namespace strake::cli
