#include "tests/bench/table.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <cstdio>
#include <fstream>

#include "tests/bench/petsc_peer.hpp"

namespace strake::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kLayout =
    "{:<20} {:<4} {:<16} {:>11} {:>7}  {:>17}  {:>25} {:>6} {:>8} {:<6} {}\n";

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "an unnamed processor";
}

std::string library_versions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string mpi = text.data();
  std::string versions =
      fmt::format("Strake {}, {}", version(), mpi.substr(0, mpi.find_first_of(",\n")));
  if constexpr (cuda::kBuilt) versions += ", " + gpu_library_versions();
  if constexpr (kPetscBuilt) versions += ", " + petsc_version();
  return versions;
}

/// Returns the time of the peer that ran on Strake's device, divided by Strake's time.
std::optional<double> ratio_of(const Row& row) {
  const std::optional<Timing>& peer = row.gpu_peer ? row.gpu_peer : row.cpu_peer;
  return peer ? std::optional(peer->seconds / row.seconds) : std::nullopt;
}

std::string text_of(const std::optional<Timing>& peer) {
  return peer ? fmt::format("{} {:.4f}", peer->name, 1e3 * peer->seconds) : "-";
}

Json json_of(const std::optional<Timing>& peer) {
  return peer ? Json{{"name", peer->name}, {"seconds", peer->seconds}} : Json();
}

Json json_of(const Row& row) {
  const std::optional<double> ratio = ratio_of(row);
  Json object{{"input", row.input},
              {"type", std::string(1, row.type)},
              {"variant", row.variant},
              {"seconds", row.seconds},
              {"gb_per_s", row.bytes > 0 ? Json(row.bytes / row.seconds / 1e9) : Json()},
              {"cpu_peer", json_of(row.cpu_peer)},
              {"gpu_peer", json_of(row.gpu_peer)},
              {"ratio", ratio ? Json(*ratio) : Json()},
              {"error", row.error},
              {"status", row.ok ? "ok" : "failed"}};
  for (const auto& [name, value] : row.notes) object[name] = value;
  return object;
}

}  // namespace

Table::Table(const Session& session, std::string routine, bool json)
    : routine_(std::move(routine)),
      hardware_(fmt::format("{} rank(s) over {}, each on {}; {}", session.context.ranks(),
                            session.context.transport(), session.device().description(),
                            processor_name())),
      libraries_(library_versions()),
      is_first_(session.context.rank() == 0),
      json_(json) {
  if (json_) return;
  print(fmt::format("% {}: {}\n% {}\n", routine_, hardware_, libraries_));
  print(fmt::format(kLayout, "input", "type", "variant", "Strake ms", "GB/s", "CPU peer ms",
                    "GPU peer ms", "ratio", "error", "status", ""));
}

void Table::print(const std::string& text) const {
  if (!is_first_) return;
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

void Table::add(const Row& row) {
  rows_.push_back(row);
  if (json_) return;
  std::string notes;
  for (const auto& [name, value] : row.notes) notes += fmt::format("{}={:.5g} ", name, value);
  const std::optional<double> ratio = ratio_of(row);
  print(fmt::format(
      kLayout, row.input, row.type, row.variant, fmt::format("{:.4f}", 1e3 * row.seconds),
      row.bytes > 0 ? fmt::format("{:.4g}", row.bytes / row.seconds / 1e9) : "-",
      text_of(row.cpu_peer), text_of(row.gpu_peer), ratio ? fmt::format("{:.3f}", *ratio) : "-",
      fmt::format("{:.1e}", row.error), row.ok ? "ok" : "failed", notes));
}

bool Table::finish() const {
  double logarithms = 0;
  int ratios = 0;
  bool all_ok = true;
  Json rows = Json::array();
  for (const Row& row : rows_) {
    rows.push_back(json_of(row));
    all_ok = all_ok && row.ok;
    logarithms += std::log(ratio_of(row).value_or(1));
    ratios += ratio_of(row) ? 1 : 0;
  }
  if (json_) {
    const Json all{{"routine", routine_},
                   {"status", all_ok ? "ok" : "failed"},
                   {"hardware", hardware_},
                   {"libraries", libraries_},
                   {"rows", rows}};
    print(all.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  } else if (ratios > 1) {
    print(fmt::format("% geometric mean of the ratios: {:.3f}\n", std::exp(logarithms / ratios)));
  }
  return all_ok;
}

void print_error(const Error& error, bool json) {
  std::fputs(fmt::format("strake-bench: error: {}\n", error.what()).c_str(), stderr);
  if (!json) return;
  const Json object{{"status", "error"},
                    {"error", {{"code", to_string(error.code())}, {"message", error.what()}}}};
  std::puts(object.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

}  // namespace strake::bench
