#include "dist/io/matrix_files.hpp"

#include <strake/files.hpp>

#include <algorithm>
#include <bit>

#include "core/io/array_text.hpp"
#include "core/io/big_endian.hpp"
#include "core/io/petsc_reader.hpp"
#include "core/text.hpp"
#include "dist/io/shared_file.hpp"
#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/global_rows.hpp"

namespace strake::detail {
namespace {

void require_comment_lines(const std::string& path, bool is_petsc, const std::string& comments) {
  if (comments.empty()) return;
  if (is_petsc)
    fail(ErrorCode::invalid_argument, "{} is a PETSc file, which has no comments", path);
  const auto is_comment = [](std::string_view line) { return line.empty() || line.front() == '%'; };
  if (!comments.ends_with('\n') || !std::ranges::all_of(split_at(comments, '\n'), is_comment))
    fail(ErrorCode::invalid_argument, "comments must be whole lines that start with '%'");
}

template <class T>
void write_market(SharedFile& file, const DistMatrix<T>& a, const GlobalRows<T>& rows,
                  const std::string& comments) {
  file.append(fmt::format("%%MatrixMarket matrix coordinate {} general\n{}{} {} {}\n",
                          kIsComplex<T> ? "complex" : "real", comments, a.rows.total(),
                          a.columns.total(), a.entries));
  const std::vector<Index> offsets = rows.offsets.to_host();
  Count row = 0;
  file.append(rows.entries(), [&](Count first, Count count) {
    const std::vector<Count> columns = rows.columns.to_host(first, count);
    const std::vector<T> values = rows.values.to_host(first, count);
    fmt::memory_buffer text;
    for (Count e = 0; e < count; ++e) {
      while (offsets[row + 1] <= first + e) ++row;
      fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {} "), a.first_row() + row + 1,
                     columns[e] + 1);
      end_line_with(text, values[e]);
    }
    return fmt::to_string(text);
  });
}

/// Values are always written in double precision: the format does not record the precision, and
/// most builds of PETSc expect double.
template <class T>
void write_petsc(SharedFile& file, const DistMatrix<T>& a, const GlobalRows<T>& rows, int width) {
  file.append(big_endian({kPetscMatrixClass, a.rows.total(), a.columns.total(), a.entries}, width));
  file.append_in_parallel(rows.rows(), width, [&](Count first, Count count) {
    const std::vector<Index> offsets = rows.offsets.to_host(first, count + 1);
    std::vector<Count> lengths(count);
    for (Count r = 0; r < count; ++r) lengths[r] = offsets[r + 1] - offsets[r];
    return big_endian(lengths, width);
  });
  file.append_in_parallel(rows.entries(), width, [&](Count first, Count count) {
    return big_endian(rows.columns.to_host(first, count), width);
  });
  file.append_in_parallel(rows.entries(), sizeof(Wide<T>), [&](Count first, Count count) {
    std::vector<Count> bits;
    for (const T value : rows.values.to_host(first, count)) {
      bits.push_back(std::bit_cast<Count>(real_part(widen(value))));
      if (kIsComplex<T>) bits.push_back(std::bit_cast<Count>(imaginary_part(widen(value))));
    }
    return big_endian(bits, sizeof(double));
  });
}

}  // namespace

template <class T>
void write_matrix(const DistMatrix<T>& a, const std::string& path, int index_bits,
                  bool prefers_array, const std::string& comments) {
  const bool is_petsc = format_for(Output::matrix, path) == FileFormat::petsc;
  require_comment_lines(path, is_petsc, comments);
  const bool needs_64 =
      std::max({a.rows.total(), a.columns.total(), a.entries}) > std::numeric_limits<Index>::max();
  if (index_bits != 0 && index_bits != 64 && (index_bits != 32 || needs_64)) {
    fail(ErrorCode::invalid_argument, "the indices of this matrix take {}64 bits, not {}",
         needs_64 ? "" : "32 or ", index_bits);
  }
  SharedFile file(a.runtime.comm(), path);
  if (is_petsc) {
    write_petsc(file, a, rows_of(a), needs_64 || index_bits == 64 ? 8 : 4);
  } else if (prefers_array && a.entries > 0 && a.entries / a.columns.total() == a.rows.total()) {
    const Buffer<T> by_column = transposed_rows(a, false).values;
    file.append(array_header(kIsComplex<T>, a.rows.total(), a.columns.total(), comments));
    file.append(by_column.size(), [&](Count first, Count count) {
      return array_lines<T>(by_column.to_host(first, count));
    });
  } else {
    write_market(file, a, rows_of(a), comments);
  }
  file.commit();
}

#define STRAKE_INSTANTIATE(T)                                                     \
  template void write_matrix(const DistMatrix<T>&, const std::string&, int, bool, \
                             const std::string&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
