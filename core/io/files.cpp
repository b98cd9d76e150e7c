#include <strake/files.hpp>

#include "core/io/array_text.hpp"
#include "core/io/contents.hpp"
#include "core/io/hypre_reader.hpp"
#include "core/io/object_choice.hpp"
#include "core/io/output_file.hpp"
#include "core/io/whole_file.hpp"

namespace strake {

using namespace detail;

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void check_writable(const std::string& path) { OutputFile::probe(path, 0); }

std::string file_of(const std::string& name) {
  return find_input(name).value_or(InputName{name}).path;
}

std::optional<std::string> text_in_place_of(const std::string& name, Role role) {
  const std::optional<InputName> input = find_input(name);
  if (!input || (input->object.empty() && !stem_of_hypre_part(input->path))) return {};
  const StoredObjects objects = contents_of(*input);
  OpenObject object = object_for(role, input->path, objects).open(role);
  Header header = object.header;
  choose_petsc_scalar(name, header, "auto");
  if (role != Role::matrix) header = header_of_vectors(name, header);
  const bool is_complex = header.field == Field::complex;
  fmt::memory_buffer lines;
  Count entries = 0;
  const auto reader = open_whole_file<Complex<double>>(object, header);
  for (;;) {
    const auto piece = reader->next_piece();
    if (piece.empty()) break;
    entries += std::ssize(piece);
    for (const auto& [row, column, value] : piece) {
      fmt::format_to(fmt::appender(lines), "{} {} ", row + 1, unmirrored(column) + 1);
      is_complex ? end_line_with(lines, value) : end_line_with(lines, value.re);
    }
  }
  check_complete(name, header, reader->records(), object.reader ? object.reader->line_number() : 0);
  return fmt::format("%%MatrixMarket matrix coordinate {} general\n{} {} {}\n{}",
                     is_complex ? "complex" : "real", header.rows, header.columns, entries,
                     fmt::to_string(lines));
}

bool holds_several_objects(const std::string& path) {
  const StoredObjects objects = contents_of({path});
  if (objects.size() > 1) return true;
  return objects[0].kind != StoredObject::Kind::table &&
         objects[0].open(Role::matrix).header.has_more_objects;
}

std::string read_comments(const std::string& path) {
  const StoredObjects objects = contents_of({path});
  const OpenObject matrix = object_for(Role::matrix, path, objects).open(Role::matrix);
  if (!matrix.header.is_market()) return "";
  LineReader whole(matrix.file);
  return read_market_comments(whole);
}

}  // namespace strake
