#include "dist/io/matrix_files.hpp"

#include <strake/files.hpp>

#include <algorithm>
#include <bit>

#include "core/io/array_text.hpp"
#include "core/io/big_endian.hpp"
#include "core/io/numpy_array.hpp"
#include "core/io/petsc_reader.hpp"
#include "core/io/vector_encoder.hpp"
#include "core/text.hpp"
#include "dist/io/shared_file.hpp"
#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/global_rows.hpp"

namespace strake::detail {
namespace {

void require_comment_lines(const std::string& path, FileFormat format,
                           const std::string& comments) {
  if (comments.empty()) return;
  if (format != FileFormat::matrix_market)
    fail(ErrorCode::invalid_argument, "{} is no Matrix Market file, and so has no comments", path);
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

template <class T>
constexpr std::string_view kNumpyType = kIsComplex<T> ? "<c16" : "<f8";

template <class T>
std::vector<Wide<T>> wide_values(const GlobalRows<T>& rows, Count first, Count count) {
  std::vector<Wide<T>> values;
  values.reserve(count);
  for (const T value : rows.values.to_host(first, count)) values.push_back(widen(value));
  return values;
}

/// The arrays that scipy.sparse.save_npz writes for CSR.
template <class T>
void write_scipy(SharedFile& file, const DistMatrix<T>& a, const GlobalRows<T>& rows, int width) {
  const auto begin = [&](const char* name, std::string_view type, const std::vector<Count>& shape,
                         Count bytes) {
    const std::string header = numpy_header(type, shape);
    file.begin_member(name, std::ssize(header) + bytes);
    file.append(header);
  };
  const auto indices = [&](const std::vector<Count>& wide) {
    return width == 8 ? bytes_of(wide) : bytes_of(std::vector<Index>(wide.begin(), wide.end()));
  };
  const std::string index_type = fmt::format("<i{}", width);
  begin("format.npy", "|S3", {}, 3);
  file.append("csr");
  begin("shape.npy", "<i8", {2}, 2 * sizeof(Count));
  file.append(bytes_of<Count>({a.rows.total(), a.columns.total()}));
  const Count before =
      Partition::from_sizes(a.runtime.comm().gather_all(rows.entries())).first(a.rank());
  begin("indptr.npy", index_type, {a.rows.total() + 1}, (a.rows.total() + 1) * width);
  file.append(indices({0}));
  file.append(rows.rows(), [&](Count first, Count count) {
    std::vector<Count> ends;
    for (const Index end : rows.offsets.to_host(first + 1, count)) ends.push_back(before + end);
    return indices(ends);
  });
  begin("indices.npy", index_type, {a.entries}, a.entries * width);
  file.append(rows.entries(), [&](Count first, Count count) {
    return indices(rows.columns.to_host(first, count));
  });
  begin("data.npy", kNumpyType<T>, {a.entries}, a.entries * Count{sizeof(Wide<T>)});
  file.append(rows.entries(),
              [&](Count first, Count count) { return bytes_of(wide_values(rows, first, count)); });
}

/// A dense array, with every zero.
template <class T>
void write_numpy(SharedFile& file, const DistMatrix<T>& a, const GlobalRows<T>& rows) {
  constexpr double kAlwaysWritten = 0x1p27;
  const Count width = a.columns.total();
  const double values = static_cast<double>(a.rows.total()) * static_cast<double>(width);
  if (values > std::max(kAlwaysWritten, 4 * static_cast<double>(a.entries))) {
    fail(ErrorCode::invalid_argument,
         ".npy is a dense array, which would take {:.3g} GiB for this matrix; end the name in .npz",
         values * sizeof(Wide<T>) / 0x1p30);
  }
  file.append(numpy_header(kNumpyType<T>, {a.rows.total(), width}));
  const std::vector<Index> offsets = rows.offsets.to_host();
  const std::vector<Count> columns = rows.columns.to_host();
  const std::vector<Wide<T>> stored = wide_values(rows, 0, rows.entries());
  file.append(rows.rows() * width, [&](Count first, Count count) {
    std::vector<Wide<T>> dense(count);
    for (Count row = first / width; row * width < first + count; ++row) {
      for (Index e = offsets[row]; e < offsets[row + 1]; ++e) {
        const Count place = row * width + columns[e] - first;
        if (place >= 0 && place < count) dense[place] = stored[e];
      }
    }
    return bytes_of(dense);
  });
}

/// The indices count from 1. The largest of them give the size, so a zero marks an empty corner.
template <class T>
void write_triplets(SharedFile& file, const DistMatrix<T>& a, const GlobalRows<T>& rows,
                    char separator) {
  const auto line = [&](Count row, Count column, Wide<T> value) {
    const std::array parts{real_part(value), imaginary_part(value)};
    return fmt::format("{1}{0}{2}{0}{3}\n", separator, row, column,
                       cell_text({parts.data(), kParts<T>}));
  };
  file.append(fmt::format("row{0}column{0}value\n", separator));
  const std::vector<Index> offsets = rows.offsets.to_host();
  Count row = 0;
  std::array<Count, 2> largest{};
  file.append(rows.entries(), [&](Count first, Count count) {
    const std::vector<Count> columns = rows.columns.to_host(first, count);
    const std::vector<Wide<T>> values = wide_values(rows, first, count);
    std::string text;
    for (Count e = 0; e < count; ++e) {
      while (offsets[row + 1] <= first + e) ++row;
      largest = {a.first_row() + row + 1, std::max(largest[1], columns[e] + 1)};
      text += line(largest[0], columns[e] + 1, values[e]);
    }
    return text;
  });
  a.runtime.comm().max_each(largest);
  if (largest != std::array{a.rows.total(), a.columns.total()})
    file.append(line(a.rows.total(), a.columns.total(), {}));
}

}  // namespace

template <class T>
void write_matrix(const DistMatrix<T>& a, const std::string& path, int index_bits,
                  bool prefers_array, const std::string& comments) {
  const FileFormat format = format_for(Output::matrix, path);
  require_comment_lines(path, format, comments);
  const bool needs_64 =
      std::max({a.rows.total(), a.columns.total(), a.entries}) > std::numeric_limits<Index>::max();
  if (index_bits != 0 && index_bits != 64 && (index_bits != 32 || needs_64)) {
    fail(ErrorCode::invalid_argument, "the indices of this matrix take {}64 bits, not {}",
         needs_64 ? "" : "32 or ", index_bits);
  }
  SharedFile file(a.runtime.comm(), path);
  const int width = needs_64 || index_bits == 64 ? 8 : 4;
  if (format == FileFormat::petsc) {
    write_petsc(file, a, rows_of(a), width);
  } else if (format == FileFormat::npz) {
    write_scipy(file, a, rows_of(a), width);
  } else if (format == FileFormat::npy) {
    write_numpy(file, a, rows_of(a));
  } else if (format != FileFormat::matrix_market) {
    write_triplets(file, a, rows_of(a), format == FileFormat::csv ? ',' : '\t');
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
