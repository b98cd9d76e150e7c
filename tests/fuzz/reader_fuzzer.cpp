// A libFuzzer target for the reader that STRAKE_FUZZED names: market, boeing or petsc. Any outcome
// but an Error, or entries that lie within the matrix, is a finding.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "core/io/whole_file.hpp"

namespace strake::detail {
namespace {

std::string_view reader_for(std::string_view bytes) {
  if (starts_as_petsc(bytes)) return "petsc";
  return starts_as_boeing(bytes) ? "boeing" : "market";
}

void read_all(const std::string& path, bool as_stored, bool as_vectors) {
  LineReader reader(path);
  Header header = read_header(reader);
  choose_petsc_scalar(path, header, header.rows % 2 == 0 ? "real" : "complex");
  if (as_vectors) header = header_of_vectors(path, header);
  if (header.layout == Layout::list) header.rows = header.records = 16;
  header.as_stored = as_stored;
  const auto pieces = open_whole_file<Complex<double>>(reader, header);
  for (auto piece = pieces->next_piece(); !piece.empty(); piece = pieces->next_piece()) {
    for (const auto& [row, column, value] : piece) {
      const bool is_sound =
          row >= 0 && row < header.rows && unmirrored(column) < header.columns && is_finite(value);
      if (!is_sound && !as_stored) std::abort();
    }
  }
}

}  // namespace
}  // namespace strake::detail

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace strake::detail;
  if (reader_for({bytes, size}) != STRAKE_FUZZED) return 0;
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) < 0) std::abort();
  try {
    read_all(fmt::format("/proc/self/fd/{}", file), size % 3 == 1, size % 3 == 2);
  } catch (const strake::Error& error) {
    if (error.code() != strake::ErrorCode::invalid_input) std::abort();
  }
  return 0;
}
