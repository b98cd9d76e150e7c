#include "structure_text.hpp"

#include <fmt/core.h>

#include <utility>
#include <vector>

namespace strake::cli {
namespace {

Json number_or_null(std::optional<int> number) { return number ? Json(*number) : Json(); }

std::string counted(std::int64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<std::string> findings_in(const Structure& found) {
  std::vector<std::string> lines;
  if (found.fixed_unknowns > 0) lines.push_back(counted(found.fixed_unknowns, "fixed unknown"));
  if (found.constraints > 0) {
    lines.push_back("a saddle point with " + counted(found.constraints, "constraint"));
    if (found.eliminable_constraints > 0)
      lines.back() += fmt::format(", of which {} can be eliminated", found.eliminable_constraints);
  }
  if (found.border_rows > 0) lines.push_back("a border of " + counted(found.border_rows, "row"));
  if (found.node_size > 1) {
    lines.push_back(fmt::format("{} unknowns at each node, numbered {}", found.node_size,
                                found.is_scattered      ? "in no order"
                                : found.is_by_component ? "component by component"
                                                        : "node by node"));
  }
  if (found.pressure)
    lines.push_back(
        fmt::format("the pressure is unknown {} of each cell, from 0", *found.pressure));
  if (found.constant_null_field) {
    lines.push_back(
        fmt::format("a constant in field {} is a null vector", *found.constant_null_field));
  }
  if (lines.empty()) lines.emplace_back("none found");
  return lines;
}

}  // namespace

Json json_of(const Structure& found) {
  return {{"fixed_unknowns", found.fixed_unknowns},
          {"constraints", found.constraints},
          {"eliminable_constraints", found.eliminable_constraints},
          {"border_rows", found.border_rows},
          {"node_size", found.node_size},
          {"is_by_component", found.is_by_component},
          {"is_scattered", found.is_scattered},
          {"pressure", number_or_null(found.pressure)},
          {"constant_null_field", number_or_null(found.constant_null_field)}};
}

std::string text_of_structure(const Structure& found) {
  std::string text;
  const char* lead = "structure";
  for (const std::string& line : findings_in(found))
    text += fmt::format("{:16}{}\n", std::exchange(lead, ""), line);
  return text;
}

}  // namespace strake::cli
