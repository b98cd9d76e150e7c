// A libFuzzer target for the reader that STRAKE_FUZZED names. Any outcome but an Error, or entries
// that lie within the matrix, is a finding.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "core/io/amgx_reader.hpp"
#include "core/io/archive.hpp"
#include "core/io/contents.hpp"
#include "core/io/hypre_reader.hpp"
#include "core/io/numpy_array.hpp"
#include "core/io/object_choice.hpp"
#include "core/io/whole_file.hpp"

namespace strake::detail {
namespace {

std::string_view reader_for(const std::string& path, std::string_view bytes) {
  if (starts_as_petsc(bytes)) return "petsc";
  if (starts_as_numpy(bytes)) return "numpy";
  if (starts_as_boeing(bytes)) return "boeing";
  if (starts_as_amgx(bytes)) return "amgx";
  if (bytes.starts_with("%%")) return "market";
  if (starts_as_hypre(path, bytes)) return "hypre";
  return starts_as_archive(bytes) ? "archive" : "table";
}

void read_all(const std::string& path, bool as_stored, Role role) {
  const StoredObjects objects = contents_of({path});
  OpenObject object = object_for(role, path, objects).open(role);
  Header header = object.header;
  choose_petsc_scalar(path, header, header.rows % 2 == 0 ? "real" : "complex");
  if (role != Role::matrix) header = header_of_vectors(path, header);
  header.as_stored = as_stored;
  const auto pieces = open_whole_file<Complex<double>>(object, header);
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
  static const int file = memfd_create("input", 0);
  static const std::string path = fmt::format("/proc/self/fd/{}", file);
  if (reader_for(path, {bytes, size}) != STRAKE_FUZZED) return 0;
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) < 0) std::abort();
  for (const int way : {0, 1, 2}) {
    try {
      read_all(path, way == 1, way == 2 ? strake::Role::rhs : strake::Role::matrix);
    } catch (const strake::Error& error) {
      // These targets are built without matio.
      const strake::ErrorCode code = error.code();
      if (code != strake::ErrorCode::invalid_input && code != strake::ErrorCode::unavailable)
        std::abort();
    }
  }
  return 0;
}
