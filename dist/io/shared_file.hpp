#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/io/output_file.hpp"
#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {

/// An OutputFile to which all ranks append their parts in rank order. All calls are collective.
class SharedFile {
 public:
  /// Returns the bytes of this rank's items [first, first + count).
  using Encoder = std::function<std::string(Count first, Count count)>;

  SharedFile(HostCommunicator& comm, const std::string& path);

  /// See OutputFile. append_in_parallel must not be called afterwards.
  void begin_member(const std::string& name, Count size) {
    if (file_) file_->begin_member(name, size);
  }
  /// Appends rank 0's `bytes`.
  void append(const std::string& bytes);
  /// Appends every rank's items. Rank 0 does the writing, and receives the others' in bounded
  /// pieces.
  void append(Count items, const Encoder& encode);
  /// Every rank writes its own items concurrently. It falls back to append() if the file is
  /// compressed, is not a regular file, is on NFS, or is not visible to some rank. Only
  /// append_in_parallel and commit may be called afterwards.
  void append_in_parallel(Count items, Count item_bytes, const Encoder& encode);
  void commit();

 private:
  HostCommunicator& comm_;
  std::string path_;
  std::optional<OutputFile> file_;  ///< Set only on rank 0.
  Count size_ = 0;                  ///< The bytes so far; reliable only on rank 0.
};

}  // namespace strake::detail
