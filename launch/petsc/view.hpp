/// @file
/// The text of -ksp_view. Every line ends in a newline.
#pragma once

#include <strake/report.hpp>

#include <span>
#include <string>

#include "side_data.hpp"

namespace strake::petsc {

std::string summary_of(const SideData& side);
std::string summary_of(const Report& report);
std::string tree_of(std::span<const Report::Plan> nodes, std::size_t depth = 0);

/// Indents each line as the viewer asks. Viewers of other kinds than text get nothing.
void print_lines(PetscViewer viewer, const std::string& text);

}  // namespace strake::petsc
