/// @file
/// A sparse matrix's arrays as programs hand them to each other, and their check. All calls are
/// local.
#pragma once

#include <strake/check.hpp>
#include <strake/context.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace strake {

/// Where arrays lie, and so where the work on them runs. Without a GPU the two are the same.
enum class Memory { host, device };

/// A format's name with all its parameters, such as "sellp:8:1" for "SELLP:8".
std::string full_format_name(std::string_view format);

/// docs/formats.md says which arrays each format has. Later releases may add members.
template <class T>
struct SparseArrays {
  std::string format = "csr";
  Memory memory = Memory::host;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// The length of the index arrays: entries with their padding, or blocks. It is ignored where it
  /// follows from `width`, and for a dense matrix.
  std::int64_t entries = 0;
  std::int64_t width = 0;  ///< Of ell, ellpackt, elld and ellrt.
  int base = 0;            ///< 0 or 1. Padding has the index −1 in both.
  const std::int32_t* offsets = nullptr;
  const std::int32_t* row_indices = nullptr;
  const std::int32_t* column_indices = nullptr;
  const std::int32_t* lengths = nullptr;
  const std::int32_t* links = nullptr;
  const T* values = nullptr;  ///< Aligned to sizeof(T).
};

/// Finds the first fault in csr, csc, coo, ell, bcsr, gebsr or gebsc arrays. The workspace lies
/// where they do, aligned to 8 bytes; without one it is allocated.
template <class T>
CheckResult check(const Context& context, const SparseArrays<T>& arrays,
                  const CheckOptions& options = {}, std::span<std::byte> workspace = {});

/// Reads the sizes only.
template <class T>
std::size_t check_workspace_bytes(const SparseArrays<T>& arrays, const CheckOptions& options = {});

}  // namespace strake
