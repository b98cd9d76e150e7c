// Reads MATLAB's .mat files of every version, through matio.
#pragma once

#include "core/io/stored_object.hpp"

namespace strake::detail {

/// Version 4 has no mark of its own, so there the name decides.
bool starts_as_matlab(const FileName& file, std::string_view bytes);

/// The numeric arrays of two dimensions, also those within structures, as in "Problem.A".
StoredObjects matlab_objects(const FileName& file, const ExpansionLimit& limit);

}  // namespace strake::detail
