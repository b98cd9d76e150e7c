#include "core/io/header.hpp"

#include <filesystem>

#include "core/io/boeing_reader.hpp"
#include "core/io/market_reader.hpp"
#include "core/io/petsc_reader.hpp"

namespace strake::detail {

std::string count_mismatch(const Header& header, const std::string& found) {
  return fmt::format("the header promises {} entries, but the file has {}", header.records, found);
}

std::optional<Header> read_header(LineReader& reader) {
  const bool is_petsc = starts_as_petsc(reader.buffered());
  if (!is_petsc && !starts_as_boeing(reader.buffered())) return read_market_header(reader);
  const FileName& path = reader.file().path();
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path.location, ignored)) {
    fail(ErrorCode::invalid_input,
         "{}: a {} file is read at three places at once, so it cannot be a pipe", path,
         is_petsc ? "PETSc" : "Harwell-Boeing");
  }
  return is_petsc ? read_petsc_header(path) : read_boeing_header(reader);
}

Header header_of_vectors(const FileName& path, const Header& header) {
  if (header.is_boeing()) return boeing_vectors(path, header);
  return header.is_petsc() ? petsc_vectors(path, header) : header;
}

}  // namespace strake::detail
