#pragma once

namespace strake::detail {

/// Whether a call of `function`, which has that name, reaches the library that Strake was linked
/// with. A program such as PETSc may have loaded another copy first, whose structures need not have
/// the layout in our headers.
bool is_linked_copy(void (*function)(), const char* name);

}  // namespace strake::detail
