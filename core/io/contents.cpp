#include "core/io/contents.hpp"

#include <filesystem>

#include "core/io/amgx_reader.hpp"
#include "core/io/boeing_reader.hpp"
#include "core/io/foreign_formats.hpp"
#include "core/io/hypre_reader.hpp"
#include "core/io/matlab_reader.hpp"
#include "core/io/numpy_array.hpp"
#include "core/io/numpy_reader.hpp"
#include "core/io/object_choice.hpp"
#include "core/io/petsc_reader.hpp"
#include "core/io/table_object.hpp"
#include "core/text.hpp"

namespace strake::detail {
namespace {

bool exists(const std::string& path) {
  std::error_code unreachable;
  return std::filesystem::status(path, unreachable).type() != std::filesystem::file_type::not_found;
}

StoredObjects objects_in(const FileName& file, ExpansionLimit& limit, int depth);

/// A member that cannot be read, such as a note, is refused only if it is chosen.
StoredObjects objects_in(const FileName& file, const Member& member, ExpansionLimit& limit,
                         int depth) {
  std::string name = printable(member.name);
  const bool is_array = name.ends_with(".npy");
  if (is_array) name.resize(name.size() - std::string_view(".npy").size());
  StoredObjects found;
  try {
    found = member.file && !is_array
                ? objects_in(*member.file, limit, depth)
                : StoredObjects{numpy_object(fmt::format("{}:{}", file, name), member.bytes)};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_input) throw;
    found = {{.name = "",
              .kind = StoredObject::Kind::unreadable,
              .open = [error](Role /*role*/) -> OpenObject { throw Error(error); }}};
  }
  for (StoredObject& object : found)
    object.name = name + (name.empty() || object.name.empty() ? "" : ":") + object.name;
  return found;
}

StoredObjects objects_in_archive(LineReader& reader, ExpansionLimit& limit, int depth) {
  const FileName& file = reader.file().path();
  // An .npz in a zip in a compressed file is as deep as people go.
  constexpr int kDeepest = 3;
  if (depth == kDeepest)
    fail(ErrorCode::invalid_input, "{} lies within more than {} archives", file, kDeepest - 1);
  const std::vector<Member> members = expand_archive(reader, limit);
  require_plain_archive(file, members);
  if (std::optional<StoredObject> matrix = scipy_matrix(file, members)) return {std::move(*matrix)};
  StoredObjects found;
  for (const Member& member : members)
    std::ranges::move(objects_in(file, member, limit, depth + 1), std::back_inserter(found));
  return found;
}

StoredObjects objects_in(const FileName& file, ExpansionLimit& limit, int depth) {
  auto reader = std::make_shared<LineReader>(file);
  const std::string_view start = reader->buffered();
  if (!starts_as_petsc(start)) {
    if (starts_as_numpy(start))
      return {numpy_object(file, map_file(seekable_file(*reader, limit)))};
    if (starts_as_archive(start)) return objects_in_archive(*reader, limit, depth);
    if (starts_as_matlab(file, start)) return matlab_objects(seekable_file(*reader, limit), limit);
    if (!starts_as_boeing(start)) require_plain_text(file, start);
    if (starts_as_amgx(start)) return amgx_objects(*reader, limit);
    if (starts_as_hypre(file, start)) return {hypre_object(std::move(reader))};
  }
  if (const std::optional<Header> header = read_header(*reader))
    return {ready_object("", {.file = file, .header = *header, .reader = std::move(reader)})};
  return {table_object(file, read_table(*reader, limit))};
}

}  // namespace

std::optional<InputName> find_input(const std::string& name) {
  if (exists(name)) return InputName{name};
  if (const std::string part = name + std::string(kFirstHyprePart); exists(part))
    return InputName{part};
  std::error_code missing;
  for (std::size_t colon = name.find(':'); colon != std::string::npos;
       colon = name.find(':', colon + 1)) {
    if (std::filesystem::is_regular_file(name.substr(0, colon), missing))
      return InputName{name.substr(0, colon), name.substr(colon + 1)};
  }
  return {};
}

StoredObjects contents_of(const InputName& input) {
  ExpansionLimit limit(input.path);
  StoredObjects found = objects_in(input.path, limit, 0);
  if (found.empty()) fail(ErrorCode::invalid_input, "{} holds no matrix and no vector", input.path);
  return input.object.empty() ? found : named_objects(input.path, found, input.object);
}

}  // namespace strake::detail
