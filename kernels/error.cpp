#include <strake/error.hpp>
#include <strake/fault.hpp>

#include <array>

namespace strake {

std::string_view to_string(ErrorCode code) {
  constexpr std::array kNames{
      "invalid_argument", "invalid_input", "unavailable", "out_of_memory", "io",
      "device",           "communication", "internal",    "callback"};
  return kNames.at(static_cast<std::size_t>(code));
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
