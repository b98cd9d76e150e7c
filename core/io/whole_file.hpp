#pragma once

#include "core/io/boeing_reader.hpp"
#include "core/io/market_reader.hpp"
#include "core/io/petsc_reader.hpp"

namespace strake::detail {

/// Opens a reader for everything after the header, in any format.
template <class T>
std::unique_ptr<PieceReader<T>> open_whole_file(LineReader& reader, const Header& header) {
  const std::string& path = reader.file().path();
  if (header.is_petsc()) return open_petsc<T>(path, header, 0, header.rows, 0);
  return header.is_boeing() ? open_boeing<T>(path, header) : open_market<T>(reader, header, 0);
}

}  // namespace strake::detail
