#include <strake/pivot.hpp>
#include <strake/report.hpp>

namespace strake {

std::string_view to_string(Status status) {
  switch (status) {
    case Status::converged:
      return "converged";
    case Status::iteration_limit:
      return "iteration_limit";
    case Status::time_limit:
      return "time_limit";
    case Status::stagnated:
      return "stagnated";
    case Status::zero_pivot:
      return "zero_pivot";
    case Status::singular:
      return "singular";
    case Status::interrupted:
      return "interrupted";
    case Status::breakdown:
      break;
  }
  return "breakdown";
}

std::string_view to_string(PivotKind kind) {
  if (kind == PivotKind::none) return "none";
  return kind == PivotKind::structural ? "structural" : "numerical";
}

}  // namespace strake
