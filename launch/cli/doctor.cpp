#include <fmt/core.h>

#include "commands.hpp"
#include "json.hpp"

namespace strake::cli {
namespace {

std::string text_of_verification(const Json& verified) {
  constexpr const char* kRow = "{:<11}{:<17}{:<12}{:<12}{:<12}{:<13}{}\n";
  std::string text(1, '\n');
  text += fmt::format(fmt::runtime(kRow), "transport", "problem", "status", "precond", "iterations",
                      "on one rank", "difference");
  for (const Json& solve : verified.at("solves")) {
    text += fmt::format(fmt::runtime(kRow), word(verified, "transport"), word(solve, "problem"),
                        word(solve, "status"), word(solve, "precond"), word(solve, "iterations"),
                        word(solve, "iterations_on_one_rank"),
                        fmt::format("{:.1e}", solve.at("difference").get<double>()));
  }
  const Json& weak = verified.at("weak_scaling");
  return text +
         fmt::format(
             "weak scaling with {} rows on each rank: {:.1f} ms on one, {:.1f} ms on all, "
             "efficiency {:.0f}%\n",
             word(weak, "rows_on_each_rank"), 1e3 * weak.at("seconds_on_one_rank").get<double>(),
             1e3 * weak.at("seconds").get<double>(), 100 * weak.at("efficiency").get<double>());
}

std::string text_of(const Json& found) {
  constexpr const char* kRow = "{:<6}{:<20} {:<12} {:<9}{}\n";
  std::string text = fmt::format(fmt::runtime(kRow), "rank", "host", "cores", "threads", "GPU");
  for (const Json& rank : found.at("placement")) {
    text += fmt::format(fmt::runtime(kRow), word(rank, "rank"), word(rank, "host"),
                        word(rank, "cores"), word(rank, "threads"), word(rank, "gpu"));
  }
  text += "\n";
  const Json& libraries = found.at("libraries");
  for (const auto& item : libraries.items())
    text += fmt::format("{:<13}{}\n", item.key(), word(libraries, item.key().c_str()));
  text += fmt::format("MPI {} device pointers\n\n",
                      found.at("mpi_takes_device_pointers") ? "takes" : "does not take");
  for (const Json& link : found.at("transports")) {
    text += fmt::format("{:<6}latency {:.1f} us, sum {:.1f} us, {:.2f} GB/s\n", word(link, "name"),
                        link.at("latency_microseconds").get<double>(),
                        link.at("sum_microseconds").get<double>(),
                        link.at("gigabytes_per_second").get<double>());
  }
  if (found.at("ranks") == 1) text += "One rank has no links; run it under mpirun to test them.\n";
  for (const Json& verified : found.at("verification")) text += text_of_verification(verified);
  if (!found.at("verification").empty()) text += "\n";
  for (const Json& fault : found.at("faults")) text += "fault: " + fault.get<std::string>() + "\n";
  for (const Json& hint : found.at("advice")) text += "advice: " + hint.get<std::string>() + "\n";
  const bool is_well = found.at("faults").empty() && found.at("advice").empty();
  return is_well ? text + "Nothing was found wrong.\n" : text;
}

}  // namespace

ExitStatus run_doctor(const Options& options, bool verifies, Printer& printer) {
  const std::string json = doctor_json(MPI_COMM_WORLD, options, verifies);
  const Json found = Json::parse(json);
  printer.either(json, text_of(found));
  return found.at("faults").empty() ? kDone : kAnswerIsNo;
}

}  // namespace strake::cli
