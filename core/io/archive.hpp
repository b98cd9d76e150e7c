// Expands archives and compressed files through libarchive.
#pragma once

#include <optional>
#include <vector>

#include "core/io/memory_file.hpp"

namespace strake::detail {

struct Member {
  std::string name;  ///< Empty for the contents of a compressed file.
  Bytes bytes;
  /// It is missing for one of NumPy's arrays that is stored as it is, and so needs no copy.
  std::optional<FileName> file;
};

bool starts_as_archive(std::string_view bytes);

/// The regular files in the archive, but for hidden ones. The reader must be at its start.
std::vector<Member> expand_archive(LineReader& reader, ExpansionLimit& limit);

}  // namespace strake::detail
