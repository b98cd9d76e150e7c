#include "core/io/petsc_reader.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>

namespace strake::detail {
namespace {

/// The class ids that may start a PETSc object: a vector, a matrix, an index set, a bag or a grid.
constexpr std::array<Count, 5> kClasses{kPetscVectorClass, kPetscMatrixClass, 1211218, 1211219,
                                        1211221};
/// This is larger than any real file's sizes, and small enough that byte offsets cannot overflow.
constexpr Count kLargestPetscSize = Count{1} << 48U;

Count whole_at(const char* bytes, int width) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, width);
  return static_cast<Count>(be64toh(bits)) >> (64 - 8 * width);
}

/// Reads big-endian numbers from a byte offset onwards, through a 64 KiB buffer.
class Cursor {
 public:
  Cursor(const FileName& path, Count offset)
      : file_(path), buffer_(std::size_t{1} << 16U), offset_(offset) {
    is_past_end_ = file_.seekable_size() >= 0 && offset > file_.seekable_size();
    if (!is_past_end_) file_.seek(offset);
  }

  bool has(std::size_t bytes) {
    if (filled_ - at_ < bytes && !is_past_end_) {
      std::memmove(buffer_.data(), buffer_.data() + at_, filled_ - at_);
      filled_ -= std::exchange(at_, 0);
      filled_ += file_.read(buffer_.data() + filled_, buffer_.size() - filled_);
    }
    return filled_ - at_ >= bytes;
  }

  Count whole(int width) {
    if (!has(width)) refuse("the file ends early");
    at_ += width;
    offset_ += width;
    return whole_at(buffer_.data() + at_ - width, width);
  }

  /// Seeks forwards only, so that a gzipped file is decompressed just once.
  void skip_to(Count offset) {
    if (const auto bytes = static_cast<std::size_t>(offset - offset_); bytes <= filled_ - at_) {
      at_ += bytes;
    } else {
      file_.seek(offset);
      at_ = filled_ = 0;
    }
    offset_ = offset;
  }

  double real(int width) {
    const Count bits = whole(width);
    return width == 4 ? std::bit_cast<float>(static_cast<std::int32_t>(bits))
                      : std::bit_cast<double>(bits);
  }

  Count size(int width, std::string_view what, Count least = 0) {
    const Count number = whole(width);
    if (number < least || number > kLargestPetscSize)
      refuse(
          fmt::format("the number of {} is {}, outside 0 to {}", what, number, kLargestPetscSize));
    return number;
  }

  [[nodiscard]] Count offset() const { return offset_; }
  [[nodiscard]] std::string place() const {
    return fmt::format("{}, before byte {}", file_.path(), offset_);
  }
  [[noreturn]] void refuse(std::string_view why) const {
    fail(ErrorCode::invalid_input, "{}: {}", place(), why);
  }

 private:
  InputFile file_;
  std::vector<char> buffer_;
  Count offset_;
  std::size_t at_ = 0;
  std::size_t filled_ = 0;
  bool is_past_end_;
};

/// Returns the header for values of this width, if the file would then end, or another object
/// start, right after them.
std::optional<Header> try_scalar_width(const FileName& path, Header header, int bytes) {
  header.petsc.scalar_bytes = bytes;
  header.field = bytes == 16 ? Field::complex : Field::real;
  const int index_bytes = header.petsc.index_bytes;
  Cursor after(path, petsc_values_offset(header) + header.records * bytes - 1);
  if (!after.has(1)) return {};
  after.whole(1);
  if (!after.has(1)) return header;
  const Count next_class = after.has(index_bytes) ? after.whole(index_bytes) : 0;
  if (std::count(kClasses.begin(), kClasses.end(), next_class) == 0) return {};
  header.has_more_objects = true;
  if (next_class == kPetscVectorClass && !header.has_one_index) {
    header.petsc.vector_rows = after.size(index_bytes, "rows");
    header.petsc.vector_offset = after.offset();
  }
  return header;
}

/// Infers the width of a value from the file's length. The narrowest is tried first, since floats
/// followed by a vector can be exactly as long as doubles alone.
Header with_scalar_width(const FileName& path, const Header& header) {
  for (const int bytes : {4, 8, 16}) {
    if (const auto fitting = try_scalar_width(path, header, header.records > 0 ? bytes : 8))
      return *fitting;
  }
  fail(ErrorCode::invalid_input,
       "{}: the header promises {} entries, but the file's length fits no type of value; it is cut "
       "short or damaged",
       path, header.records);
}

/// Samples runs of eight-byte values from all over the first object and from the vector after it.
std::vector<std::uint64_t> sample_values(const FileName& path, const Header& header) {
  // At most 256 KiB of each object is examined, however large it is.
  constexpr Count kRuns = 64;
  constexpr Count kRunLength = 512;
  std::vector<std::uint64_t> sample;
  Cursor values(path, petsc_values_offset(header));
  const auto take = [&](Count offset, Count count) {
    const Count step = std::max(ceil_div(count, kRuns), kRunLength);
    for (Count first = 0; first < count; first += step) {
      values.skip_to(offset + 8 * first);
      for (Count left = std::min(kRunLength, count - first); left > 0; --left) {
        if (!values.has(8)) return;
        sample.push_back(values.whole(8));
      }
    }
  };
  take(petsc_values_offset(header), header.records);
  take(header.petsc.vector_offset, std::min(header.petsc.vector_rows, header.rows));
  return sample;
}

template <class T>
class PetscReader final : public PieceReader<T> {
 public:
  using PieceReader<T>::header;

  PetscReader(const FileName& path, const Header& given, Count first_row, Count end_row,
              Count entries_before)
      : PieceReader<T>(given, entries_before),
        is_sparse_(given.layout == Layout::petsc_sparse),
        lengths_(path, given.data_offset + first_row * given.petsc.index_bytes),
        columns_(path, petsc_columns_offset(given) + entries_before * given.petsc.index_bytes),
        values_(path, petsc_values_offset(given) + entries_before * given.petsc.scalar_bytes),
        row_(first_row - 1),
        end_row_(given.records == 0 && !is_sparse_ ? first_row : end_row),
        row_end_(entries_before) {}

 private:
  bool read_record() override {
    while (this->records() == row_end_) {
      if (row_ + 1 == end_row_) return false;
      begin_row();
    }
    last_read_ = &columns_;
    const Count column = is_sparse_
                             ? this->checked_index(columns_.whole(header().petsc.index_bytes), 0,
                                                   header().columns, "column index")
                             : this->records() % header().columns;
    last_read_ = &values_;
    const bool is_complex = header().field == Field::complex;
    const int part_bytes = header().petsc.scalar_bytes / (is_complex ? 2 : 1);
    const double real = values_.real(part_bytes);
    this->add(row_, column, real, is_complex ? values_.real(part_bytes) : 0);
    return true;
  }

  void begin_row() {
    ++row_;
    const Count length = is_sparse_ ? lengths_.whole(header().petsc.index_bytes) : header().columns;
    const Count left = header().records - row_end_;
    if (length < 0 || length > left || (row_ + 1 == header().rows && length < left)) {
      throw OffsetError(
          fmt::format("{}: row {} has the length {}; the lengths must add up to the {} entries",
                      lengths_.place(), row_ + 1, length, header().records),
          row_);
    }
    row_end_ += length;
  }

  [[noreturn]] void refuse(std::string_view why) const override {
    last_read_->refuse(fmt::format("in row {}, {}", row_ + 1, why));
  }

  bool is_sparse_;
  Cursor lengths_;
  Cursor columns_;
  Cursor values_;
  const Cursor* last_read_ = &columns_;
  Count row_;
  Count end_row_;
  Count row_end_;
};

}  // namespace

Count petsc_columns_offset(const Header& header) {
  return header.data_offset + header.rows * header.petsc.index_bytes;
}

Count petsc_values_offset(const Header& header) {
  if (header.layout == Layout::petsc_dense) return header.data_offset;
  return petsc_columns_offset(header) + header.records * header.petsc.index_bytes;
}

bool starts_as_petsc(std::string_view bytes) {
  const auto has_class = [&](int width) {
    const Count first = std::ssize(bytes) >= width ? whole_at(&bytes.front(), width) : 0;
    return std::count(kClasses.begin(), kClasses.end(), first) > 0;
  };
  return has_class(4) || has_class(8);
}

Header read_petsc_header(const FileName& path) {
  Cursor top(path, 0);
  Header header;
  Count first_class = top.whole(4);
  const int width = header.petsc.index_bytes = first_class == 0 ? 8 : 4;
  if (width == 8) first_class = top.whole(4);
  header.has_one_index = first_class == kPetscVectorClass;
  if (!header.has_one_index && first_class != kPetscMatrixClass)
    top.refuse("the first PETSc object is neither a matrix nor a vector");
  header.rows = top.size(width, "rows");
  header.columns = header.has_one_index ? 1 : top.size(width, "columns");
  header.records =
      header.has_one_index ? kPetscDenseMark : top.size(width, "entries", kPetscDenseMark);
  header.layout = header.records == kPetscDenseMark ? Layout::petsc_dense : Layout::petsc_sparse;
  if (header.layout == Layout::petsc_dense) {
    if (header.columns > 0 && header.rows > kLargestPetscSize / header.columns)
      top.refuse("the dense matrix is larger than any file");
    header.records = header.rows * header.columns;
  }
  if (header.rows == 0 && header.records > 0) top.refuse("the matrix has entries, but no rows");
  header.data_offset = top.offset();
  // PETSc writes this for a count that does not fit, and then sums the rows' lengths.
  if (width == 4 && header.layout == Layout::petsc_sparse && header.records == INT32_MAX) {
    header.records = 0;
    for (Count row = 0; row < header.rows; ++row)
      header.records += top.size(width, "entries in a row");
    if (header.records > kLargestPetscSize) top.refuse("the sparse matrix is larger than any file");
  }
  header = with_scalar_width(path, header);
  if (header.petsc.scalar_bytes == 8)
    header.petsc.guess = guess_scalar(sample_values(path, header));
  return header;
}

void require_petsc_scalar(const FileName& path, const Header& header) {
  if (!header.is_petsc() || header.petsc.guess != ScalarGuess::ambiguous) return;
  fail(ErrorCode::invalid_input,
       "{}: a PETSc file does not name its scalar type, and these values may be real in double "
       "precision or complex in single precision; say which with --scalar real or --scalar complex",
       path);
}

std::string choose_petsc_scalar(const FileName& path, Header& header, std::string_view scalar) {
  if (!header.is_petsc() || header.petsc.scalar_bytes != 8) return "";
  const ScalarGuess guess = header.petsc.guess;
  if (scalar != "auto") {
    header.petsc.guess = ScalarGuess::likely_real;
  } else if (!header.has_one_index) {
    require_petsc_scalar(path, header);
  }
  const bool is_complex = scalar == "auto" ? guess == ScalarGuess::complex : scalar == "complex";
  header.field = is_complex ? Field::complex : Field::real;
  if (guess != (is_complex ? ScalarGuess::real : ScalarGuess::complex)) return "";
  return fmt::format("{} is read as {}, as --scalar asks, but its values look {}", path, scalar,
                     is_complex ? "real" : "complex");
}

Header petsc_vectors(const FileName& path, const Header& first) {
  if (first.petsc.vector_offset == 0) {
    // By default PETSc writes a dense block of columns as a sparse matrix with every entry.
    const bool is_block = first.columns < first.rows && first.records / first.rows == first.columns;
    if (first.layout == Layout::petsc_dense || is_block) return first;
    fail(ErrorCode::invalid_input, "{} holds a sparse matrix of {} x {}, and no vector follows it",
         path, first.rows, first.columns);
  }
  Header header = first;
  header.layout = Layout::petsc_dense;
  header.rows = header.records = first.petsc.vector_rows;
  header.columns = 1;
  header.data_offset = first.petsc.vector_offset;
  return header;
}

Count count_petsc_entries(const FileName& path, const Header& header, Count first_row,
                          Count end_row) {
  if (header.layout == Layout::petsc_dense) return (end_row - first_row) * header.columns;
  Cursor lengths(path, header.data_offset + first_row * header.petsc.index_bytes);
  Count entries = 0;
  for (Count row = first_row; row < end_row && entries <= header.records; ++row) {
    entries += std::clamp<Count>(lengths.whole(header.petsc.index_bytes), 0, header.records + 1);
  }
  return entries;
}

template <class T>
std::unique_ptr<PieceReader<T>> open_petsc(const FileName& path, const Header& header,
                                           Count first_row, Count end_row, Count entries_before) {
  return std::make_unique<PetscReader<T>>(path, header, first_row, end_row, entries_before);
}

#define STRAKE_INSTANTIATE(T)                                                                \
  template std::unique_ptr<PieceReader<T>> open_petsc(const FileName&, const Header&, Count, \
                                                      Count, Count);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
