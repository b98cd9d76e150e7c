// Helpers for reading what users type and for quoting it back.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strake::detail {

std::string lower_case(std::string_view text);

/// Writes bytes that are not printable ASCII as \xNN, so that a file's text cannot act on a
/// terminal.
std::string printable(std::string_view text);

/// Quotes text for an error message. It is truncated, and bytes that are not printable ASCII are
/// written as \xNN.
std::string excerpt(std::string_view text);

/// Empty text has no parts.
std::vector<std::string_view> split_at(std::string_view text, char separator);

std::string join(const std::vector<std::string_view>& words, std::string_view separator);

}  // namespace strake::detail
