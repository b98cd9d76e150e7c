#pragma once

#include <strake/options.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace strake::cli {

enum class Command { show_text, solve, info };

struct Arguments {
  Command command = Command::show_text;
  std::string text;  ///< The help or the version.
  std::string matrix;
  std::string rhs = "ones";
  std::optional<std::string> x0;
  std::optional<std::string> output;
  std::optional<std::string> config;
  std::vector<std::pair<std::string, std::string>> option_flags;
  int repeat = 1;
  bool progress = false;
};

/// Throws Error on bad usage.
Arguments parse_arguments(int argc, const char* const* argv);

/// Collective. The configuration file's options, with the flags over them.
Options gather_options(const Arguments& arguments);

}  // namespace strake::cli
