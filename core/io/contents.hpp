// Finds the objects in a file of any format. The first bytes tell the format.
#pragma once

#include "core/io/stored_object.hpp"

namespace strake::detail {

/// An input's name, which may be FILE:OBJECT.
struct InputName {
  std::string path;
  std::string object = {};
};

/// Returns nothing if there is no such file. A file with the whole name comes first.
std::optional<InputName> find_input(const std::string& name);

/// All objects in the file, or those that the name chooses. There is at least one.
StoredObjects contents_of(const InputName& input);

}  // namespace strake::detail
