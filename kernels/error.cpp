#include <strake/error.hpp>
#include <strake/fault.hpp>

#include <array>

namespace strake {

std::string_view to_string(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
      return "invalid_argument";
    case ErrorCode::invalid_input:
      return "invalid_input";
    case ErrorCode::unavailable:
      return "unavailable";
    case ErrorCode::out_of_memory:
      return "out_of_memory";
    case ErrorCode::io:
      return "io";
    case ErrorCode::device:
      return "device";
    case ErrorCode::communication:
      return "communication";
    case ErrorCode::callback:
      return "callback";
    case ErrorCode::internal:
      break;
  }
  return "internal";
}

std::string_view to_string(Fault fault) {
  constexpr std::array kNames{"ok",
                              "invalid_offset",
                              "invalid_index",
                              "duplicate_entry",
                              "invalid_sorting",
                              "invalid_fill",
                              "inf",
                              "nan"};
  return kNames.at(static_cast<std::size_t>(fault));
}

}  // namespace strake
