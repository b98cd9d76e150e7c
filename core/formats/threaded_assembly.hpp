// The assembly of rows for callers that have the host's threads to spare, such as the readers.
#pragma once

#include "core/formats/assembly.hpp"
#include "core/uploader.hpp"

namespace strake::detail {

/// assemble_rows on the uploader's threads. Their number changes neither a bit nor a message.
template <class T>
GlobalRows<T> assemble_rows(Uploader& uploader, EntryPieces<T> pieces, Count first_row, Index rows,
                            bool keeps_non_finite);

}  // namespace strake::detail
