#include "dist/io/vector_files.hpp"

#include <algorithm>

#include "core/io/petsc_arrays.hpp"
#include "core/io/petsc_reader.hpp"
#include "core/io/vector_encoder.hpp"
#include "dist/io/seekable.hpp"
#include "dist/io/shared_file.hpp"

namespace strake::detail {
namespace {

/// Catches a matrix that was passed in place of the vectors. A square sparse file is far more
/// likely to be that than n vectors, which would take n² values.
void check_not_a_matrix(const Source& source) {
  // Up to this order the n² values take only megabytes, so a warning is enough.
  constexpr Count kLargestOrder = 1000;
  const Header& header = source.header();
  const bool is_sparse =
      header.layout == Layout::coordinate || header.layout == Layout::streamed_sparse;
  if (!is_sparse || header.rows < 2 || header.columns != header.rows) return;
  const std::string suspicion = fmt::format("{} holds a square sparse matrix", source.name());
  if (header.rows > kLargestOrder) {
    fail(ErrorCode::invalid_input,
         "{}; if its {} columns are meant as vectors, save them as a Matrix Market array",
         suspicion, header.columns);
  }
  source.warn(fmt::format("{}, whose {} columns are taken as vectors", suspicion, header.columns));
}

/// The real part of each value, followed by any imaginary part.
template <class T>
std::vector<double> parts_of(const std::vector<T>& values) {
  std::vector<double> parts;
  parts.reserve(values.size() * kParts<T>);
  for (const T value : values) {
    parts.push_back(real_part(widen(value)));
    if (kIsComplex<T>) parts.push_back(imaginary_part(widen(value)));
  }
  return parts;
}

/// This rank's values [first, first + count) in row-major order.
template <class T>
std::vector<T> by_row(const DistVectors<T>& vectors, Count first, Count count) {
  const Count columns = vectors.columns;
  std::vector<T> values(count);
  for (Count start = 0; start < std::min(columns, count); ++start) {
    const Count at = (first + start) % columns * vectors.local_rows() + (first + start) / columns;
    const std::vector<T> run = vectors.values.to_host(at, ceil_div(count - start, columns));
    for (Count i = 0; i < std::ssize(run); ++i) values[start + i * columns] = run[i];
  }
  return values;
}

template <class T>
DistVectors<T> from_entries(const Source& source, const Partition& rows, Count columns,
                            const EntryPieces<T>& pieces) {
  DistVectors<T> vectors(*source.runtime(), rows, columns);
  std::vector<T> host(vectors.values.size());
  const Count first_row = vectors.first_row();
  const Count stride = vectors.local_rows();
  for (const auto& piece : pieces) {
    for (const Entry<T>& entry : piece) {
      T& value = host[unmirrored(entry.column) * stride + entry.row - first_row];
      value = value == T{} ? entry.value : value + entry.value;  // Keeps the sign of a zero.
    }
  }
  vectors.assign(host, source.header().keeps_non_finite);
  return vectors;
}

template <class T>
DistVectors<T> generate(const Source& source, const ModelProblem& problem, const Partition& rows) {
  if (problem.vectors == 0) fail(ErrorCode::invalid_input, "there is no file '{}'", source.name());
  if (problem.rows != rows.total()) {
    fail(ErrorCode::invalid_input, "{} gives {} x {} values, but the matrix needs {} rows",
         source.name(), problem.rows, problem.vectors, rows.total());
  }
  DistVectors<T> vectors(*source.runtime(), rows, problem.vectors);
  generate_vectors(vectors.runtime.device(), problem, vectors.first_row(), vectors.values);
  return vectors;
}

std::string cause_of_wrong_length(const Header& header, Count needed) {
  if (header.may_start_with_names && header.rows == needed + 1) {
    return "; its first line may be a header that numbers the columns, as pandas writes one, so "
           "remove it or name them";
  }
  if (header.empty_line == 0 || header.rows > needed) return "";
  return fmt::format("; line {} is empty", header.empty_line);
}

template <class T>
DistVectors<T> read_unrounded(Source& source, const Partition& rows) {
  if (const auto& problem = source.problem()) return generate<T>(source, *problem, rows);
  source.skip_to_vectors();
  const Header& header = source.header();
  const Count n = rows.total();
  const bool transposed = header.rows == 1 && header.columns == n && n != 1;
  if (header.rows != n && !transposed) {
    fail(ErrorCode::invalid_input, "{} holds {} x {} values, but the matrix needs {} rows{}",
         source.name(), header.rows, header.columns, n, cause_of_wrong_length(header, n));
  }
  if (header.columns == 0 && n > 0)
    fail(ErrorCode::invalid_input, "{} holds no vector", source.name());
  check_not_a_matrix(source);
  // A build of PETSc has one scalar type, so a real system's vector is real too.
  if (kIsComplex<T>) require_petsc_scalar(source.name(), header);
  if (header.is_petsc() && header.petsc.guess == ScalarGuess::ambiguous) {
    source.warn(fmt::format(
        "{} is read as real, as the matrix is; if it holds complex singles, give --scalar complex",
        source.name()));
  }
  if (header.layout == Layout::petsc_dense && header.columns == 1 && is_seekable_petsc(source)) {
    Runtime& runtime = *source.runtime();
    DistVectors<T> vector(runtime, rows, 1);
    Uploader uploader(runtime.device(), threads_of(runtime.host()));
    PetscArrays file(uploader, source.name(), header);
    if (!runtime.comm().any(!file.read_values(vector.first_row(), vector.values))) return vector;
  }
  const EntryPieces<T> pieces = source.read_entries<T>(rows, transposed);
  return from_entries(source, rows, transposed ? 1 : header.columns, pieces);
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
DistVectors<T> read_whole_table(Source& source) {
  const Header& header = source.header();
  const int ranks = source.runtime()->comm().size();
  to_index(ceil_div(header.rows, ranks), "rows of " + source.name());
  const Partition rows = Partition::even(header.rows, ranks);
  return from_entries(source, rows, header.columns, source.read_entries<T>(rows, false));
}

template <class T>
void write_vectors(const DistVectors<T>& vectors, const std::string& path) {
  const VectorEncoder encoder(path, vectors.rows.total(), vectors.columns, kIsComplex<T>);
  SharedFile file(vectors.runtime.comm(), path);
  if (const auto member = encoder.member()) file.begin_member(member->first, member->second);
  file.append(encoder.header());
  const Count rows = vectors.local_rows();
  if (encoder.is_by_row()) {
    file.append(rows * vectors.columns, [&](Count first, Count count) {
      return encoder.encode(parts_of(by_row(vectors, first, count)), first);
    });
  } else {
    for (Count column = 0; column < vectors.columns; ++column) {
      file.append(rows, [&](Count first, Count count) {
        return encoder.encode(parts_of(vectors.values.to_host(column * rows + first, count)),
                              first);
      });
    }
  }
  file.commit();
}

template <class T>
void probe_vector_file(const DistVectors<T>& vectors, const std::string& path) {
  const VectorEncoder encoder(path, vectors.rows.total(), vectors.columns, kIsComplex<T>);
  if (vectors.runtime.comm().rank() == 0) OutputFile::probe(path, encoder.fewest_bytes());
}

#define STRAKE_INSTANTIATE(T)                                             \
  template DistVectors<T> read_vectors(Source&, const Partition&);        \
  template void write_vectors(const DistVectors<T>&, const std::string&); \
  template void probe_vector_file(const DistVectors<T>&, const std::string&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)
template DistVectors<double> read_whole_table(Source&);
template DistVectors<Complex<double>> read_whole_table(Source&);

}  // namespace strake::detail
