#pragma once

#include "json.hpp"

namespace strake::cli {

/// A report's JSON, for a person.
std::string text_of_report(const Json& report);

}  // namespace strake::cli
