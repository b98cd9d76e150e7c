#include "settings.hpp"

#include <strake/context.hpp>

#include <map>
#include <sstream>

namespace strake::petsc {
namespace {

/// The names after `start` of the options that begin with it, each with its value.
std::map<std::string, std::string> options_below(PetscOptions database, const std::string& start) {
  char* all = nullptr;
  check(PetscOptionsGetAll(database, &all));
  std::istringstream words(all);
  check(PetscFree(all));
  std::map<std::string, std::string> found;
  for (std::string word; words >> word;) {
    if (!word.starts_with(start)) continue;
    std::array<char, PETSC_MAX_PATH_LEN> value{};
    PetscBool is_set = PETSC_FALSE;
    check(PetscOptionsGetString(database, nullptr, word.c_str(), value.data(), value.size(),
                                &is_set));
    if (is_set) found[word.substr(start.size())] = value[0] != '\0' ? value.data() : "true";
  }
  return found;
}

}  // namespace

Options options_for(PetscObject object) {
  PetscOptions database = nullptr;
  const char* prefix = nullptr;
  check(PetscObjectGetOptions(object, &database));
  check(PetscObjectGetOptionsPrefix(object, &prefix));
  auto given =
      options_below(database, std::string("-") + (prefix != nullptr ? prefix : "") + "strake_");
  given.erase("replace");
  const auto config = given.extract("config");
  Options options = config ? read_options(comm_of(object), config.mapped()) : Options();
  for (const auto& [name, value] : given) options.set(name, value);
  return options;
}

std::vector<std::string> replaced_ksp_types() {
  const auto given = options_below(nullptr, "-strake_replace");
  if (!given.contains("")) return {};
  const std::string& value = given.at("");
  std::istringstream list(value == "true" ? "preonly,cg,minres,bcgs,gmres,fgmres" : value);
  std::vector<std::string> types;
  for (std::string type; std::getline(list, type, ',');) types.push_back(type);
  return types;
}

bool is_named(const Options& options, const std::string& name) {
  return std::ranges::count(options.names(), name) > 0;
}

}  // namespace strake::petsc
