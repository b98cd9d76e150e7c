#include "core/io/stored_object.hpp"

#include "kernels/fail.hpp"

namespace strake::detail {

StoredObject ready_object(std::string name, OpenObject opened) {
  const Header header = opened.header;
  return {.name = std::move(name),
          .kind = header.is_dense() ? StoredObject::Kind::dense : StoredObject::Kind::sparse,
          .rows = header.rows,
          .columns = header.columns,
          .is_complex = header.field == Field::complex,
          .open = [opened = std::move(opened)](Role /*role*/) { return opened; }};
}

Header streamed_header(Count rows, Count columns, bool is_dense, bool is_complex) {
  Header header;
  header.layout = is_dense ? Layout::streamed_dense : Layout::streamed_sparse;
  header.field = is_complex ? Field::complex : Field::real;
  header.rows = rows;
  header.columns = columns;
  return header;
}

NextEntry dense_entries(Count rows, Count columns, bool is_by_column,
                        std::function<Complex<double>(Count)> value) {
  return [=, value = std::move(value), k = Count{0}](StoredEntry& entry) mutable {
    if (k == rows * columns) return false;
    entry = is_by_column ? StoredEntry{k % rows, k / rows, value(k)}
                         : StoredEntry{k / columns, k % columns, value(k)};
    ++k;
    return true;
  };
}

NextEntry listed_entries(std::shared_ptr<const std::vector<StoredEntry>> entries) {
  return [entries = std::move(entries), k = std::size_t{0}](StoredEntry& entry) mutable {
    if (k == entries->size()) return false;
    entry = (*entries)[k++];
    return true;
  };
}

void check_offsets(const FileName& file, const TypedArray& offsets, Count lines, Count entries) {
  if (offsets.size() - 1 != lines) {
    fail(ErrorCode::invalid_input, "{} has {} offsets for {} rows or columns", file, offsets.size(),
         lines);
  }
  Count last = 0;
  for (Count line = 0; line <= lines; ++line) {
    const Count offset = offsets.whole(line);
    if (offset < last || offset > (line == 0 ? 0 : entries)) {
      fail(ErrorCode::invalid_input,
           "{}: offset {} is {}, but the offsets must rise from 0 to the {} entries", file, line,
           offset, entries);
    }
    last = offset;
  }
}

NextEntry compressed_entries(TypedArray offsets, TypedArray indices, bool is_by_column,
                             std::function<Complex<double>(Count)> value) {
  return [offsets = std::move(offsets), indices = std::move(indices), is_by_column,
          value = std::move(value), line = Count{-1}, end = Count{0},
          k = Count{0}](StoredEntry& entry) mutable {
    while (k == end) {
      if (line + 2 >= offsets.size()) return false;
      end = offsets.whole(++line + 1);
    }
    entry = {line, indices.whole(k), value(k)};
    if (is_by_column) std::swap(entry.row, entry.column);
    ++k;
    return true;
  };
}

}  // namespace strake::detail
