#include "core/io/object_choice.hpp"

#include <filesystem>

#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

namespace fs = std::filesystem;
using Kind = StoredObject::Kind;
using Candidates = std::vector<const StoredObject*>;

template <class Test>
Candidates those_that(const StoredObjects& objects, Test test) {
  Candidates found;
  for (const StoredObject& object : objects) {
    if (test(object)) found.push_back(&object);
  }
  return found;
}

Candidates all_of(const StoredObjects& objects) {
  return those_that(objects, [](const StoredObject& /*object*/) { return true; });
}

[[noreturn]] void refuse(const std::string& path, std::string_view what, const Candidates& listed) {
  constexpr std::size_t kMostListed = 12;
  std::string names;
  for (std::size_t k = 0; k < std::min(listed.size(), kMostListed); ++k)
    names += (k > 0 ? ", " : "") + printable(listed[k]->name);
  fail(ErrorCode::invalid_input, "{} holds {}: {}{}; choose one, as in {}:{}", path, what, names,
       listed.size() > kMostListed ? " and more" : "", path, printable(listed[0]->name));
}

/// A variable's last field, or a member's name without its folders and its endings.
std::string short_name(const std::string& name) {
  const std::string last = lower_case(name.substr(name.find_last_of("/:") + 1));
  const std::vector<std::string_view> parts = split_at(last, '.');
  constexpr std::string_view kEndings = "mtx mm petsc npz csv tsv txt dat rb gz xz bz2 zst";
  const auto is_ending = [&](std::string_view part) {
    return std::ranges::count(split_at(kEndings, ' '), part) > 0;
  };
  const auto found = std::find_if_not(parts.rbegin(), parts.rend(), is_ending);
  return found != parts.rend() ? std::string(*found) : last;
}

/// Whether it is named as the SuiteSparse Matrix Collection names the matrix of a problem.
bool is_main_matrix(const StoredObject& object) {
  const fs::path member = object.name;
  return object.name == "Problem.A" ||
         (member.has_parent_path() && member.parent_path().filename() == member.stem());
}

/// A damaged member may be the matrix, unless it is named as a note is.
bool is_surely_matrix(const StoredObject& object) {
  if (object.kind == Kind::unreadable) {
    constexpr std::string_view kNotes = ".txt .md .rst .html .pdf .png .svg .jpg .json .m .py";
    const std::string ending = lower_case(fs::path(object.name).extension().string());
    return !ending.empty() && std::ranges::count(split_at(kNotes, ' '), ending) == 0;
  }
  return object.kind != Kind::table && object.rows > 1 && object.columns > 1 &&
         (object.kind == Kind::sparse || object.rows == object.columns);
}

bool is_named_for(Role role, const StoredObject& object) {
  const std::string name = short_name(object.name);
  if (role == Role::rhs) return name == "b" || name == "rhs" || name.ends_with("_b");
  return role == Role::guess && (name == "x0" || name == "x" || name.ends_with("_x"));
}

const StoredObject& matrix_in(const std::string& path, const StoredObjects& objects) {
  Candidates found = those_that(objects, is_main_matrix);
  if (found.size() != 1) found = those_that(objects, is_surely_matrix);
  if (found.empty()) {
    found = those_that(objects, [](const StoredObject& object) {
      return object.rows > 1 && object.columns > 1 && !is_named_for(Role::rhs, object);
    });
  }
  if (found.empty()) refuse(path, "nothing that is plainly a matrix, but", all_of(objects));
  if (found.size() > 1) refuse(path, "several matrices", found);
  return *found[0];
}

const StoredObject& vectors_in(Role role, const std::string& path, const StoredObjects& objects) {
  Candidates found =
      those_that(objects, [&](const StoredObject& object) { return is_named_for(role, object); });
  if (found.empty()) {
    const Role other = role == Role::rhs ? Role::guess : role == Role::guess ? Role::rhs : role;
    found = those_that(objects, [&](const StoredObject& object) {
      // The rest of a problem of the collection is never a right-hand side or a solution.
      const bool is_auxiliary = role != Role::vectors && object.name.starts_with("Problem.");
      return !is_surely_matrix(object) && !is_named_for(other, object) && !is_auxiliary &&
             std::max(object.rows, object.columns) > 1;
    });
  }
  if (found.empty()) refuse(path, "no vector that is named for this use, but", all_of(objects));
  if (found.size() > 1) refuse(path, "several vectors", found);
  return *found[0];
}

}  // namespace

StoredObjects named_objects(const std::string& path, const StoredObjects& objects,
                            const std::string& name) {
  if (objects[0].name.empty())
    fail(ErrorCode::invalid_input, "{} has no named objects, so none is {}", path, excerpt(name));
  const auto is_same = [&](const StoredObject& object) {
    return object.name == name || object.name + ".npy" == name;
  };
  const auto is_alike = [&](const StoredObject& object) {
    return object.name.ends_with("/" + name) || object.name.ends_with("." + name) ||
           object.name.starts_with(name + ":") || object.name.starts_with(name + ".");
  };
  Candidates found = those_that(objects, is_same);
  if (found.empty()) found = those_that(objects, is_alike);
  if (found.empty()) refuse(path, fmt::format("no {}, but", excerpt(name)), all_of(objects));
  StoredObjects chosen;
  for (const StoredObject* object : found) chosen.push_back(*object);
  return chosen;
}

const StoredObject& object_for(Role role, const std::string& path, const StoredObjects& objects) {
  if (objects.size() == 1) return objects[0];
  return role == Role::matrix ? matrix_in(path, objects) : vectors_in(role, path, objects);
}

}  // namespace strake::detail
