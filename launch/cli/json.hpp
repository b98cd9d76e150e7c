#pragma once

#include <nlohmann/json.hpp>
#include <strake/error.hpp>

#include <string>

namespace strake::cli {

using Json = nlohmann::ordered_json;

inline Json json_of(const Error& error) {
  return {{"status", "error"},
          {"error", {{"code", to_string(error.code())}, {"message", error.what()}}}};
}

/// Returns a member of the object as text for a person to read.
inline std::string word(const Json& object, const char* key) {
  const Json& value = object.at(key);
  if (value.is_null()) return "none";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace strake::cli
