#include <strake/pivot.hpp>
#include <strake/report.hpp>

#include <array>

namespace strake {

std::string_view to_string(Status status) {
  constexpr std::array kNames{"converged", "iteration_limit", "time_limit", "stagnated",
                              "breakdown", "zero_pivot",      "singular",   "interrupted"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view to_string(PivotKind kind) {
  if (kind == PivotKind::none) return "none";
  return kind == PivotKind::structural ? "structural" : "numerical";
}

}  // namespace strake
