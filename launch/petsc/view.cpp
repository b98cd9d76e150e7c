#include "view.hpp"

#include <fmt/format.h>

#include <sstream>

namespace strake::petsc {

std::string summary_of(const SideData& side) {
  std::string text = fmt::format("given: block size {}", side.block_size);
  if (side.nullspace.count > 0) text += fmt::format(", null space of {}", side.nullspace.count);
  if (side.near_nullspace.count > 0)
    text += fmt::format(", near-null space of {}", side.near_nullspace.count);
  if (side.has_fields) text += ", fields";
  if (side.dimension > 0) text += fmt::format(", coordinates in {}D", side.dimension);
  return text + "\n";
}

std::string summary_of(const Report& report) {
  std::string text = tree_of({&report.plan, 1});
  text += fmt::format(
      "last solve: {} after {} iterations, residual {:.2e}, error estimate {:.2e}\n",
      to_string(report.status), report.iterations, report.residual, report.error_estimate);
  for (const std::string& note : {report.message, report.checks, report.advice})
    if (!note.empty()) text += fmt::format("  {}\n", note);
  return text;
}

std::string tree_of(std::span<const Report::Plan> nodes, std::size_t depth) {
  std::string text;
  for (const Report::Plan& node : nodes) {
    text += fmt::format("{:{}}{}: {}", "", 2 * depth, node.role.empty() ? "method" : node.role,
                        node.name);
    if (!node.details.empty()) text += fmt::format(" ({})", node.details);
    text += '\n';
    text += tree_of(node.parts, depth + 1);
  }
  return text;
}

void print_lines(PetscViewer viewer, const std::string& text) {
  if (!has_type(viewer, {PETSCVIEWERASCII})) return;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    check(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
}

}  // namespace strake::petsc
