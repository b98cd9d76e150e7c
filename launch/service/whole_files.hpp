// Files that travel whole, or are known by their identity.
#pragma once

#include <cstdint>
#include <string>

namespace strake::cli {

std::int64_t size_of_file(const std::string& path);

/// Of any file or pipe.
std::string contents_of(const std::string& path);

/// Changes whenever the file does, and is "none" if there is none.
std::string stamp_of(const std::string& path);

}  // namespace strake::cli
