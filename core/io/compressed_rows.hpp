// Sends a file's CSR arrays to the device as they are stored, with no entry sorted on the host.
#pragma once

#include "core/formats/csr.hpp"
#include "core/io/stored_object.hpp"
#include "core/uploader.hpp"

namespace strake::detail {

/// Returns nothing unless the columns ascend within the matrix and the values fit. The object's
/// stream must then be read, which sorts the entries or names their fault.
template <class T>
std::optional<GlobalRows<T>> upload_rows(Uploader& uploader, const CompressedArrays& arrays,
                                         const Header& header);

}  // namespace strake::detail
