#pragma once

#include <strake/report.hpp>

#include <span>
#include <string>

namespace strake::detail {

std::string history_csv(std::span<const Progress> history, const Report& report);
/// A line for each right-hand side, over a band for each attempt.
std::string history_svg(std::span<const Progress> history, const Report& report);

}  // namespace strake::detail
