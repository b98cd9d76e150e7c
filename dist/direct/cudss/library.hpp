// Loads cuDSS at its first use, so that Strake starts fast, and runs where cuDSS is missing.
#pragma once

#include <cudss.h>

#include <string>

namespace strake::detail {

/// These throw `unavailable` if the library cannot be loaded.
void* cudss_symbol(const char* name);
/// The path of one of its plug-ins, such as "mtlayer_gomp", which lie beside it.
std::string cudss_layer(const std::string& name);

void check_cudss(cudssStatus_t status, const char* function);

}  // namespace strake::detail

#define STRAKE_CUDSS_FUNCTION(name) \
  reinterpret_cast<decltype(&(name))>(::strake::detail::cudss_symbol(#name))
/// Calls a function of cuDSS, and throws if it fails.
#define STRAKE_CUDSS(name, ...) \
  ::strake::detail::check_cudss(STRAKE_CUDSS_FUNCTION(name)(__VA_ARGS__), #name)
