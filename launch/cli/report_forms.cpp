#include "report_forms.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace strake::cli {
namespace {

Json json_of(const Report::Multigrid::Seconds& seconds) {
  return {{"scaling", seconds.scaling},   {"aggregation", seconds.aggregation},
          {"patterns", seconds.patterns}, {"interpolation", seconds.interpolation},
          {"products", seconds.products}, {"storage", seconds.storage},
          {"coarsest", seconds.coarsest}};
}

Json json_of(const Report::Multigrid& multigrid) {
  if (multigrid.levels.empty()) return nullptr;
  Json levels;
  for (const auto& level : multigrid.levels)
    levels.push_back({{"rows", level.rows}, {"nnz", level.nnz}, {"ranks", level.ranks}});
  return {{"levels", levels},
          {"operator_complexity", multigrid.operator_complexity},
          {"precision", multigrid.precision},
          {"coarsest", multigrid.coarsest},
          {"seconds", json_of(multigrid.seconds)}};
}

std::string text_of_multigrid(const Report& report) {
  const Report::Multigrid& multigrid = report.multigrid;
  if (multigrid.levels.empty()) return "";
  std::string text = fmt::format(
      "multigrid   complexity {:.2f}, {} precision, last level by {}, peak memory {:.1f} MiB\n"
      "            level{:>13}{:>14}  ranks\n",
      multigrid.operator_complexity, multigrid.precision,
      multigrid.coarsest == "dense" ? "its inverse" : "the smoother",
      static_cast<double>(report.peak_device_bytes) / 0x1p20, "rows", "entries");
  int depth = 0;
  for (const auto& level : multigrid.levels)
    text += fmt::format("{:17}{:13}{:14}{:7}\n", ++depth, level.rows, level.nnz, level.ranks);
  const char* lead = "its set-up  ";
  const Json seconds = json_of(multigrid.seconds);
  for (const auto& [phase, spent] : seconds.items())
    text += fmt::format("{}{} {:.4f}", std::exchange(lead, ", "), phase, spent.get<double>());
  return text + "\n";
}

Json json_of(const std::vector<Report::Attempt>& attempts) {
  Json list = Json::array();
  for (const Report::Attempt& attempt : attempts) {
    list.push_back(
        {{"method", attempt.method},
         {"precond", attempt.precond},
         {"details", attempt.details},
         {"iterations", attempt.iterations},
         {"residual", attempt.residual},
         {"seconds", {{"setup", attempt.setup_seconds}, {"solve", attempt.solve_seconds}}},
         {"reason", attempt.reason}});
  }
  return list;
}

std::string text_of(const std::vector<Report::Attempt>& attempts) {
  if (attempts.size() == 1) return "";
  std::string text;
  int number = 0;
  for (const Report::Attempt& attempt : attempts) {
    text += fmt::format("attempt {:<4}{} + {}{}{}: {} iterations to {:.1e} in {:.4f} s{}{}\n",
                        ++number, attempt.method, attempt.precond,
                        attempt.details.empty() ? "" : ", ", attempt.details, attempt.iterations,
                        attempt.residual, attempt.setup_seconds + attempt.solve_seconds,
                        attempt.reason.empty() ? "" : "; ", attempt.reason);
  }
  return text;
}

}  // namespace

Json json_of(const Report& report) {
  const Report::Seconds& seconds = report.seconds;
  return {{"status", to_string(report.status)},
          {"message", report.message},
          {"iterations", report.iterations},
          {"residual", report.residual},
          {"rows", report.rows},
          {"nnz", report.nnz},
          {"ranks", report.ranks},
          {"halo", report.halo},
          {"device", report.device},
          {"transport", report.transport},
          {"method", report.method},
          {"precond", report.precond},
          {"shift", report.shift},
          {"fill", report.fill},
          {"factorisation", report.factorisation},
          {"factorised_by", report.factorised_by},
          {"storage", report.storage},
          {"multigrid", json_of(report.multigrid)},
          {"attempts", json_of(report.attempts)},
          {"peak_device_bytes", report.peak_device_bytes},
          {"seconds", {{"read", seconds.read}, {"setup", seconds.setup}, {"solve", seconds.solve}}},
          {"options", Json::parse(report.options.to_json())},
          {"reused_setup", false},
          {"resumed", false}};
}

std::string text_of(const Report& report) {
  std::string method = fmt::format("{}, preconditioner {}", report.method, report.precond);
  if (report.attempts.size() == 1 && !report.attempts.front().details.empty())
    method += ", " + report.attempts.front().details;
  if (report.shift > 0)
    method += fmt::format(", with its diagonal shifted by {:.3g}", report.shift);
  if (!report.factorisation.empty())
    method = fmt::format("{}, {} by {}", report.method, report.factorisation, report.factorised_by);
  return fmt::format(
      "status      {}\n"
      "iterations  {}\n"
      "residual    {:.3e}\n"
      "matrix      {} rows, {} entries, stored as {}\n"
      "method      {}\n"
      "ran on      {} rank{}, device {}, transport {}, partition {}, halo {}\n"
      "seconds     read {:.4f}, setup {:.4f}, solve {:.4f}\n{}{}",
      to_string(report.status), report.iterations, report.residual, report.rows, report.nnz,
      report.storage, method, report.ranks, report.ranks == 1 ? "" : "s", report.device,
      report.transport, report.options.get("partition"), report.halo, report.seconds.read,
      report.seconds.setup, report.seconds.solve, text_of(report.attempts),
      text_of_multigrid(report));
}

}  // namespace strake::cli
