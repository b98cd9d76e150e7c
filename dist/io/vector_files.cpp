#include "dist/io/vector_files.hpp"

#include "core/io/array_text.hpp"
#include "dist/io/shared_file.hpp"

namespace strake::detail {
namespace {

template <class T>
DistVectors<T> read_unrounded(Source& source, const Partition& rows) {
  if (source.problem()) fail(ErrorCode::invalid_input, "there is no file '{}'", source.name());
  source.skip_to_vectors();
  const Header& header = source.header();
  const Count n = rows.total();
  if (header.layout == Layout::list && header.rows == 0) source.expect_lines(n);
  const bool transposed = header.rows == 1 && header.columns == n && n != 1;
  if (header.rows != n && !transposed) {
    fail(ErrorCode::invalid_input, "{} holds {} x {} values, but the matrix needs {} rows",
         source.name(), header.rows, header.columns, n);
  }
  if (header.columns == 0 && header.layout != Layout::list)
    fail(ErrorCode::invalid_input, "{} holds no vector", source.name());
  const EntryPieces<T> pieces = source.read_entries<T>(rows, transposed);

  DistVectors<T> vectors(*source.runtime(), rows, transposed ? 1 : header.columns);
  std::vector<T> host(vectors.values.size());
  const Count first_row = vectors.first_row();
  const Count stride = vectors.local_rows();
  for (const auto& piece : pieces) {
    for (const Entry<T>& entry : piece) {
      T& value = host[unmirrored(entry.column) * stride + entry.row - first_row];
      value = value == T{} ? entry.value : value + entry.value;  // Keeps the sign of a zero.
    }
  }
  vectors.assign(host, header.keeps_non_finite);
  return vectors;
}

}  // namespace

template <class T>
DistVectors<T> read_vectors(Source& source, const Partition& rows) {
  if constexpr (kIsSingle<T>) {
    source.limit_to_single_precision();
    DistVectors<Wide<T>> given = read_unrounded<Wide<T>>(source, rows);
    DistVectors<T> vectors(given.runtime, rows, given.columns);
    vectors.adopt(std::move(given.values));
    return vectors;
  } else {
    return read_unrounded<T>(source, rows);
  }
}

template <class T>
void write_vectors(const DistVectors<T>& vectors, const std::string& path) {
  SharedFile file(vectors.runtime.team(), path);
  file.append(array_header<T>(vectors.rows.total(), vectors.columns));
  const Count rows = vectors.local_rows();
  for (Count column = 0; column < vectors.columns; ++column) {
    file.append(rows, [&](Count first, Count count) {
      return array_lines<T>(vectors.values.to_host(column * rows + first, count));
    });
  }
  file.commit();
}

template <class T>
void probe_vector_file(const DistVectors<T>& vectors, const std::string& path) {
  if (vectors.runtime.team().rank() != 0) return;
  const Count rows = vectors.rows.total();
  const auto header_bytes = static_cast<Count>(array_header<T>(rows, vectors.columns).size());
  OutputFile::probe(path, header_bytes + rows * vectors.columns * kParts<T> * 2);  // "0\n" each
}

#define STRAKE_INSTANTIATE(T)                                             \
  template DistVectors<T> read_vectors(Source&, const Partition&);        \
  template void write_vectors(const DistVectors<T>&, const std::string&); \
  template void probe_vector_file(const DistVectors<T>&, const std::string&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
