#include "dist/direct/cudss/library.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "dist/direct/cudss.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The loader's own search comes first, so that LD_LIBRARY_PATH can replace the configured copy.
void* load() {
  void* library = dlopen("libcudss.so.0", RTLD_LAZY);
  if (library == nullptr) library = dlopen(STRAKE_CUDSS_LIBRARY, RTLD_LAZY);
  void* const property = library != nullptr ? dlsym(library, "cudssGetProperty") : nullptr;
  if (property == nullptr) fail(ErrorCode::unavailable, "cuDSS cannot be loaded: {}", dlerror());
  // Its interface changes between minor versions, under the same name of the library.
  int minor = -1;
  reinterpret_cast<decltype(&cudssGetProperty)>(property)(MINOR_VERSION, &minor);
  if (minor != CUDSS_VERSION_MINOR) {
    fail(ErrorCode::unavailable, "cuDSS 0.{} was loaded, but this build needs 0.{}", minor,
         CUDSS_VERSION_MINOR);
  }
  return library;
}

}  // namespace

void* cudss_symbol(const char* name) {
  static void* const library = load();
  void* const found = dlsym(library, name);
  if (found == nullptr) fail(ErrorCode::unavailable, "cuDSS has no function {}", name);
  return found;
}

std::string cudss_layer(const std::string& name) {
  Dl_info found{};
  dladdr(cudss_symbol("cudssCreate"), &found);
  return std::filesystem::path(found.dli_fname).replace_filename("libcudss_" + name + ".so.0");
}

void check_cudss(cudssStatus_t status, const char* function) {
  if (status == CUDSS_STATUS_SUCCESS) return;
  if (status == CUDSS_STATUS_ALLOC_FAILED) fail(ErrorCode::out_of_memory, "out of memory in cuDSS");
  fail(ErrorCode::device, "{} failed with the status {}", function, static_cast<int>(status));
}

bool may_have_cudss(Runtime& runtime) { return runtime.device().backend() == Backend::cuda; }

std::optional<std::string> why_no_cudss(Runtime& runtime) {
  if (!may_have_cudss(runtime)) return "cuDSS needs a GPU";
  try {
    runtime.comm().collectively([] { cudss_symbol("cudssCreate"); });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable) throw;
    return error.what();
  }
  return {};
}

}  // namespace strake::detail
