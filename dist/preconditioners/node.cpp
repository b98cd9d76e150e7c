#include "dist/preconditioners/node.hpp"

#include <fmt/core.h>

namespace strake::detail {

std::string Obstacle::text(Count number) const {
  return row ? fmt::format(fmt::runtime(message), number) : message;
}

SetUpResult SetUpResult::of_part(std::string_view where) const {
  SetUpResult kept{
      .shift = shift, .factor_entries = factor_entries, .analysis_seconds = analysis_seconds};
  // A part that is singular says nothing about the whole matrix.
  if (obstacle) {
    kept.obstacle = {Status::zero_pivot, fmt::format("{}, {}", where, obstacle->message),
                     obstacle->row};
  }
  return kept;
}

std::optional<Obstacle> first_zero_pivot(HostCommunicator& comm, std::optional<Count> row,
                                         std::string message) {
  constexpr Count kNone = std::numeric_limits<Count>::max();
  const Count first = comm.min(row.value_or(kNone));
  if (first == kNone) return {};
  return Obstacle{Status::zero_pivot, std::move(message), first};
}

}  // namespace strake::detail
