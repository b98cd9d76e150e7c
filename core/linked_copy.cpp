#include "core/linked_copy.hpp"

#include <dlfcn.h>

namespace strake::detail {

bool is_linked_copy(void (*function)(), const char* name) {
  Dl_info own{};
  if (dladdr(reinterpret_cast<void*>(&is_linked_copy), &own) == 0) return true;
  // A search from our handle covers only our own dependencies. A program has no such handle.
  void* handle = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return true;
  const void* linked = dlsym(handle, name);
  dlclose(handle);
  return linked == nullptr || linked == reinterpret_cast<void*>(function);
}

}  // namespace strake::detail
