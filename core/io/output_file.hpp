#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "kernels/scalar.hpp"

struct gzFile_s;

namespace strake::detail {

/// A file that appears whole, at commit(), or not at all. A name that ends in .gz is compressed.
/// A device, a pipe or an open descriptor is written directly, as it cannot be replaced.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Throws now what writing at least `bytes` there is sure to throw later. Leaves nothing behind.
  static void probe(const std::string& path, Count bytes);

  void write(std::string_view text);
  void commit();
  /// The file in the making, which others may write into; empty if it is compressed or a stream.
  [[nodiscard]] std::string seekable_draft() const;

 private:
  [[noreturn]] void refuse(int error_number) const;
  void discard() noexcept;

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;  ///< Empty when writing directly.
  int descriptor_ = -1;
  gzFile_s* stream_ = nullptr;
};

}  // namespace strake::detail
