#include "printer.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <utility>

namespace strake::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A path in a message need not be UTF-8.
std::string line_of(const Json& object) {
  return object.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// A line for each member.
std::string table_of(const Json& object) {
  std::string table;
  for (const auto& [key, value] : object.items())
    table += fmt::format("{:16}{}\n", key, value.dump());
  return table;
}

void to_stderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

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

Json json_of(const Report& report) {
  const Report::Seconds& seconds = report.seconds;
  return {{"status", to_string(report.status)},
          {"message", report.message},
          {"iterations", report.iterations},
          {"residual", report.residual},
          {"rows", report.rows},
          {"nnz", report.nnz},
          {"ranks", report.ranks},
          {"device", report.device},
          {"transport", report.transport},
          {"method", report.method},
          {"precond", report.precond},
          {"shift", report.shift},
          {"factorisation", report.factorisation},
          {"factorised_by", report.factorised_by},
          {"storage", report.storage},
          {"multigrid", json_of(report.multigrid)},
          {"peak_device_bytes", report.peak_device_bytes},
          {"seconds", {{"read", seconds.read}, {"setup", seconds.setup}, {"solve", seconds.solve}}},
          {"options", Json::parse(report.options.to_json())},
          {"reused_setup", false},
          {"resumed", false}};
}

std::string text_of(const Report& report) {
  std::string method = fmt::format("{}, preconditioner {}", report.method, report.precond);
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
      "ran on      {} rank{}, device {}, transport {}, partition {}\n"
      "seconds     read {:.4f}, setup {:.4f}, solve {:.4f}\n{}",
      to_string(report.status), report.iterations, report.residual, report.rows, report.nnz,
      report.storage, method, report.ranks, report.ranks == 1 ? "" : "s", report.device,
      report.transport, report.options.get("partition"), report.seconds.read, report.seconds.setup,
      report.seconds.solve, text_of_multigrid(report));
}

}  // namespace

void Printer::text(const std::string& text) const {
  if (is_first_) std::fputs(text.c_str(), stdout);
}

void Printer::warnings(const Context& context) const {
  if (!is_first_) return;
  for (const std::string& warning : context.warnings()) {
    to_stderr(fmt::format("strake: warning: {}\n", warning));
  }
}

void Printer::report(const Report& report) {
  if (!is_first_) return;
  clear_progress();
  text(json_ ? line_of(json_of(report)) : text_of(report));
  std::fflush(stdout);
  if (!report.message.empty()) {
    to_stderr(fmt::format("strake: {}: {}\n", to_string(report.status), report.message));
  }
}

void Printer::info(const MatrixInfo& info) const {
  const Json object{{"rows", info.rows},
                    {"cols", info.cols},
                    {"nnz", info.nnz},
                    {"frobenius_norm", info.frobenius_norm},
                    {"symmetric", info.symmetric},
                    {"hermitian", info.hermitian},
                    {"zero_diagonals", info.zero_diagonals}};
  text(json_ ? line_of(object) : table_of(object));
}

void Printer::entries(std::int64_t rows, std::int64_t cols, const std::string& grid) const {
  text(json_ ? line_of({{"rows", rows}, {"cols", cols}, {"text", grid}}) : grid);
}

void Printer::finding(const CheckResult& result) const {
  const std::string_view status = to_string(result.fault);
  if (!json_)
    return text(
        fmt::format("{}{}{}\n", status, result.message.empty() ? "" : ": ", result.message));
  Json object{{"status", status}};
  if (result.fault != Fault::ok) {
    const bool has_entry = result.fault != Fault::invalid_offset;
    const auto from_one = [&](std::int64_t place) {
      return has_entry || place >= 0 ? Json(place + 1) : Json();
    };
    object.update({{"row", from_one(result.row)},
                   {"column", from_one(result.column)},
                   {"message", result.message}});
  }
  text(line_of(object));
}

void Printer::pivot(const Pivot& pivot) const {
  if (!pivot.is_zero()) return text(json_ ? line_of({{"status", "ok"}}) : "ok\n");
  if (json_) {
    text(line_of({{"status", "zero_pivot"},
                  {"pivot", {{"row", pivot.row + 1}, {"kind", to_string(pivot.kind)}}}}));
    std::fflush(stdout);
  }
  if (!is_first_) return;
  to_stderr(fmt::format(
      "strake: zero_pivot: row {} has {} ({}); nothing was written\n", pivot.row + 1,
      pivot.kind == PivotKind::structural ? "no diagonal entry" : "a zero on the diagonal",
      to_string(pivot.kind)));
}

void Printer::difference(double norm) const {
  // JSON has no infinity.
  const Json object{{"frobenius_norm", std::min(norm, std::numeric_limits<double>::max())}};
  text(json_ ? line_of(object) : table_of(object));
}

void Printer::slice(std::int64_t start, std::int64_t end, const std::vector<std::int64_t>& halo,
                    const std::vector<double>& weights) const {
  if (!is_first_) return;
  if (json_)
    return text(
        line_of({{"start", start}, {"end", end}, {"halo", halo}, {"halo_weight", weights}}));
  text(table_of({{"start", start}, {"end", end}, {"halo_size", halo.size()}}));
}

void Printer::error(const Error& error) {
  if (!is_first_) return;
  clear_progress();
  to_stderr(fmt::format("strake: error: {}\n", error.what()));
  if (!json_) return;
  text(line_of({{"status", "error"},
                {"error", {{"code", to_string(error.code())}, {"message", error.what()}}}}));
  std::fflush(stdout);
}

void Printer::lost_peer(const Error& error) {
  if (is_first_) return this->error(error);
  to_stderr(fmt::format("strake: error: {}\n", error.what()));
}

bool Printer::wants_progress(bool forced) const {
  return is_first_ && (forced || stderr_is_terminal());
}

void Printer::progress(const Progress& progress, std::int64_t columns) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_) return;
  progress_is_on_screen_ = stderr_is_terminal();
  next_progress_ = now + std::chrono::milliseconds(progress_is_on_screen_ ? 100 : 1000);
  const std::string column =
      columns > 1 ? fmt::format("column {} of {}, ", progress.column + 1, columns) : "";
  const std::string line = fmt::format("{}iteration {}, estimated residual {:.2e}", column,
                                       progress.iteration, progress.residual);
  to_stderr(progress_is_on_screen_ ? "\r" + line + "\033[K" : line + "\n");
}

void Printer::clear_progress() {
  if (std::exchange(progress_is_on_screen_, false)) to_stderr("\r\033[K");
}

}  // namespace strake::cli
