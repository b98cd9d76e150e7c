// Names the formats that Strake does not read, and says what to do instead.
#pragma once

#include <vector>

#include "core/io/archive.hpp"

namespace strake::detail {

/// Throws unless the file's first bytes could be those of a table or of Matrix Market.
void require_plain_text(const FileName& file, std::string_view bytes);

/// Throws if the archive is another program's document.
void require_plain_archive(const FileName& file, const std::vector<Member>& members);

}  // namespace strake::detail
