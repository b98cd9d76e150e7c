#include <strake/files.hpp>

#include "core/io/market_reader.hpp"
#include "core/io/output_file.hpp"

namespace strake {

using namespace detail;

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void check_writable(const std::string& path) { OutputFile::probe(path, 0); }

bool holds_several_objects(const std::string& path) {
  LineReader reader(path);
  return read_header(reader).has_more_objects;
}

std::string read_comments(const std::string& path) {
  LineReader top(path);
  const Header header = read_header(top);
  if (header.is_petsc() || header.is_boeing()) return "";
  LineReader whole(path);
  return read_market_comments(whole);
}

}  // namespace strake
