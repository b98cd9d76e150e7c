// The matrices and vectors in a file, of which a container has several.
#pragma once

#include <strake/files.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/formats/assembly.hpp"
#include "core/io/header.hpp"
#include "core/io/typed_array.hpp"

namespace strake::detail {

using StoredEntry = Entry<Complex<double>>;
/// Gives the next entry, with indices that have not been checked. Returns false at the end.
using NextEntry = std::function<bool(StoredEntry&)>;

/// Compressed rows or columns, whose offsets have been checked.
struct CompressedArrays {
  TypedArray offsets;
  TypedArray indices;
  TypedArray values;
};

/// An object that is ready to be read, once. It has either a reader or `next`.
struct OpenObject {
  FileName file;
  Header header;
  std::shared_ptr<LineReader> reader = {};
  NextEntry next = {};
  Count index_base = 0;                       ///< Of the entries from `next`.
  std::optional<CompressedArrays> rows = {};  ///< The same entries, if the file has them in CSR.
  std::string warning = {};
};

struct StoredObject {
  enum class Kind { sparse, dense, table, unreadable };

  std::string name;  ///< Within its file. It is empty if the file can hold no other.
  Kind kind;
  Count rows = 0;
  Count columns = 0;
  bool is_complex = false;
  std::function<OpenObject(Role)> open = {};
};

using StoredObjects = std::vector<StoredObject>;

/// An object that is opened in the same way for any role.
StoredObject ready_object(std::string name, OpenObject opened);

/// The header of an object that comes as a stream of entries.
Header streamed_header(Count rows, Count columns, bool is_dense, bool is_complex);

/// Gives a dense array's values, in the order in which they are stored.
NextEntry dense_entries(Count rows, Count columns, bool is_by_column,
                        std::function<Complex<double>(Count)> value);

NextEntry listed_entries(std::shared_ptr<const std::vector<StoredEntry>> entries);

/// Throws unless there are `lines` + 1 offsets that rise from 0 to at most `entries`.
void check_offsets(const FileName& file, const TypedArray& offsets, Count lines, Count entries);

/// Gives the entries of compressed rows, or of compressed columns.
NextEntry compressed_entries(TypedArray offsets, TypedArray indices, bool is_by_column,
                             std::function<Complex<double>(Count)> value);

}  // namespace strake::detail
