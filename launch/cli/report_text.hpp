#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace strake::cli {

using Json = nlohmann::ordered_json;

/// A report's JSON, for a person.
std::string text_of_report(const Json& report);

}  // namespace strake::cli
