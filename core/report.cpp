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
    case Status::breakdown:
      break;
  }
  return "breakdown";
}

}  // namespace strake
