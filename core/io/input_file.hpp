#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "core/io/file_name.hpp"
#include "kernels/scalar.hpp"

struct gzFile_s;

namespace strake::detail {

/// Whether the path names one of this process's file descriptors, which other ranks cannot open.
inline bool names_own_descriptor(const std::string& path) {
  return path.starts_with("/proc/self/fd/") || path.starts_with("/dev/fd/");
}

/// The bytes of a file or a pipe, gzipped or not.
class InputFile {
 public:
  explicit InputFile(FileName path);

  [[nodiscard]] const FileName& path() const { return path_; }
  /// The size of an uncompressed regular file, and otherwise −1.
  [[nodiscard]] Count seekable_size() const { return seekable_size_; }

  /// Reads fewer than `most` bytes only at the end.
  std::size_t read(char* bytes, std::size_t most);
  void seek(Count offset);

 private:
  FileName path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  Count seekable_size_ = -1;
};

}  // namespace strake::detail
