// Files that are read whole: mapped where they lie, or expanded into memory within a limit.
#pragma once

#include <memory>
#include <string_view>

#include "core/io/line_reader.hpp"

namespace strake::detail {

/// What may still be held in memory for one input. It keeps a small file from expanding without
/// end.
class ExpansionLimit {
 public:
  explicit ExpansionLimit(const std::string& path);

  /// Each throws if so many more bytes would pass the limit. take() also counts them.
  void require_room(double bytes) const;
  void take(Count bytes);

 private:
  std::string path_;
  double most_;
  double taken_ = 0;
};

struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// Maps an uncompressed regular file.
Bytes map_file(const FileName& file);

/// A file with no name in any folder.
class MemoryFile {
 public:
  explicit MemoryFile(std::string shown);

  void append(std::string_view bytes, ExpansionLimit& limit);
  /// The name keeps the file.
  [[nodiscard]] const FileName& name() const { return name_; }

 private:
  int descriptor_;
  FileName name_;
};

/// The reader's file if that can be mapped, and otherwise a copy of what it has yet to read.
FileName seekable_file(LineReader& reader, ExpansionLimit& limit);

}  // namespace strake::detail
