// Complete factors on the GPU, by NVIDIA's cuDSS. It is optional, and is loaded at its first use.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "dist/direct/whole_factors.hpp"
#include "dist/problem/problem.hpp"

namespace strake::detail {

/// Local, and cheap. Whether this build has cuDSS, and the runtime a GPU.
bool may_have_cudss(Runtime& runtime);

/// Collective. Loads cuDSS, or says why some rank cannot use it.
std::optional<std::string> why_no_cudss(Runtime& runtime);

/// Collective. Orders and analyses the pattern. Several ranks need the transport nccl. Factors that
/// would fit neither on the GPUs nor on the hosts are refused as out_of_memory.
template <class T>
std::unique_ptr<WholeFactors<T>> analyse_with_cudss(Problem<T>& problem);

}  // namespace strake::detail
