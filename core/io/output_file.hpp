#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/io/zip_writer.hpp"

struct gzFile_s;

namespace strake::detail {

/// A file that is written under a temporary name and renamed at commit(), so it appears whole or
/// not at all. A name that ends in .gz is compressed. A device, a pipe or an open descriptor cannot
/// be replaced, so it is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Throws early if writing `bytes` or more to `path` is sure to fail. It leaves no file behind.
  static void probe(const std::string& path, Count bytes);

  /// Makes the file a zip file, in which the next `size` bytes are this member's.
  void begin_member(const std::string& name, Count size);
  void write(std::string_view text);
  void commit();
  /// The temporary file's path, for other ranks to write into. It is empty if the output is
  /// compressed or written directly.
  [[nodiscard]] std::string temporary_path() const;

 private:
  [[noreturn]] void refuse(int error_number) const;
  void write_bytes(std::string_view bytes);
  void discard() noexcept;

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;  ///< The temporary file; empty when writing directly.
  int descriptor_ = -1;
  gzFile_s* stream_ = nullptr;
  std::optional<ZipWriter> zip_;
};

}  // namespace strake::detail
