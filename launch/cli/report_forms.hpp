// A solve's report, for programs and for people.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <strake/report.hpp>

#include <string>

namespace strake::cli {

using Json = nlohmann::ordered_json;

Json json_of(const Report& report);
std::string text_of(const Report& report);

}  // namespace strake::cli
