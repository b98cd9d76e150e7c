#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/io/output_file.hpp"
#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {

/// An OutputFile to which all ranks add their parts, in the order of the ranks. All is collective.
class SharedFile {
 public:
  /// The bytes of this rank's items [first, first + count).
  using Encoder = std::function<std::string(Count first, Count count)>;

  SharedFile(HostCommunicator& comm, const std::string& path);

  /// The first rank's bytes.
  void append(const std::string& bytes);
  /// The first rank writes, and gets the others' bytes in bounded pieces.
  void append(Count items, const Encoder& encode);
  /// Every rank writes its own items at once, unless the file is compressed, is no plain file, or
  /// lies on NFS or where a rank cannot see it. Nothing but such items may follow.
  void append_in_parallel(Count items, Count item_bytes, const Encoder& encode);
  void commit();

 private:
  HostCommunicator& comm_;
  std::string path_;
  std::optional<OutputFile> file_;  ///< On the first rank.
  Count size_ = 0;                  ///< As the first rank knows it.
};

}  // namespace strake::detail
