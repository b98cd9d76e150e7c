#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>

namespace strake::detail {

/// What messages call a file, and where it is opened. The two differ for a member of an archive.
struct FileName {
  FileName(const std::string& path) : shown(path), location(path) {}  // NOLINT(*-explicit-*)
  FileName(std::string name, std::string path, std::shared_ptr<const void> keeps)
      : shown(std::move(name)), location(std::move(path)), owner(std::move(keeps)) {}

  std::string shown;
  std::string location;
  std::shared_ptr<const void> owner;  ///< Keeps a file that exists only in memory.
};

}  // namespace strake::detail

template <>
struct fmt::formatter<strake::detail::FileName> : formatter<string_view> {
  auto format(const strake::detail::FileName& name, format_context& out) const {
    return formatter<string_view>::format(name.shown, out);
  }
};
