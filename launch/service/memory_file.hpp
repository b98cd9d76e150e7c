#pragma once

#include <string>
#include <string_view>

namespace strake::cli {

/// A file with no name on any disk. The library reads and writes it on the first rank alone.
class MemoryFile {
 public:
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  /// False if there is no room.
  bool append(std::string_view bytes);

 private:
  int descriptor_;
};

}  // namespace strake::cli
