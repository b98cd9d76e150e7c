#include <strake/report.hpp>

#include <nlohmann/json.hpp>

namespace strake {
namespace {

using Json = nlohmann::ordered_json;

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
    levels.push_back({{"rows", level.rows},
                      {"nnz", level.nnz},
                      {"ranks", level.ranks},
                      {"precision", level.precision}});
  return {{"levels", levels},
          {"operator_complexity", multigrid.operator_complexity},
          {"precision", multigrid.precision},
          {"coarsest", multigrid.coarsest},
          {"near_nullspace", multigrid.near_nullspace},
          {"seconds", json_of(multigrid.seconds)}};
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
         {"seconds", {{"setup", attempt.seconds.setup}, {"solve", attempt.seconds.solve}}},
         {"reason", attempt.reason}});
  }
  return list;
}

Json json_of(const Report::Plan& plan) {
  Json parts = Json::array();
  for (const Report::Plan& part : plan.parts) parts.push_back(json_of(part));
  return {{"role", plan.role}, {"name", plan.name}, {"details", plan.details}, {"parts", parts}};
}

Json json_of(const std::vector<Report::Phase>& profile) {
  Json list = Json::array();
  for (const Report::Phase& phase : profile) {
    list.push_back({{"name", phase.name},
                    {"calls", phase.calls},
                    {"seconds", phase.seconds},
                    {"bytes", phase.bytes}});
  }
  return list;
}

}  // namespace

std::string to_json(const Report& report) {
  const Report::Seconds& seconds = report.seconds;
  const Json object{
      {"status", to_string(report.status)},
      {"message", report.message},
      {"iterations", report.iterations},
      {"residual", report.residual},
      {"backward_error", report.backward_error},
      {"error_estimate", report.error_estimate},
      {"checks", report.checks},
      {"advice", report.advice},
      {"projection", report.projection},
      {"rows", report.rows},
      {"nnz", report.nnz},
      {"columns", report.columns},
      {"fixed_unknowns", report.fixed_unknowns},
      {"ranks", report.ranks},
      {"halo", report.halo},
      {"device", report.device},
      {"transport", report.transport},
      {"method", report.method},
      {"precond", report.precond},
      {"plan", json_of(report.plan)},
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
      {"reused_setup", report.reused_setup},
      {"resumed", report.resumed},
      {"checkpoint_error", report.checkpoint_error},
      {"profile", json_of(report.profile)}};
  return object.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace strake
