#pragma once

#include <filesystem>

#include "dist/io/source.hpp"

namespace strake::detail {

/// Collective. Whether the source is a PETSc file that every rank can read at any offset: it is not
/// compressed, and all ranks find it with the same size.
inline bool is_seekable_petsc(const Source& source) {
  if (!source.header().is_petsc() || !source.is_whole_file() || names_own_descriptor(source.name()))
    return false;
  HostCommunicator& comm = source.runtime()->comm();
  const Count size =
      comm.broadcast(comm.rank() == 0 ? InputFile(source.name()).seekable_size() : 0);
  std::error_code unreachable;
  return size >= 0 && !comm.any(static_cast<Count>(std::filesystem::file_size(
                                    source.name(), unreachable)) != size);
}

}  // namespace strake::detail
