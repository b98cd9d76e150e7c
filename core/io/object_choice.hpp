// Chooses among the objects of a file that has several. It refuses to guess between two.
#pragma once

#include "core/io/stored_object.hpp"

namespace strake::detail {

/// The object with that name, or those within it. A member's folders may be left out.
StoredObjects named_objects(const std::string& path, const StoredObjects& objects,
                            const std::string& name);

const StoredObject& object_for(Role role, const std::string& path, const StoredObjects& objects);

}  // namespace strake::detail
