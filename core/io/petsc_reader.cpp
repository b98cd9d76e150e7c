#include "core/io/petsc_reader.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>

namespace strake::detail {
namespace {

constexpr Count kVectorClass = 1211214;
/// What may follow an object: a vector, a matrix, an index set, a bag or a grid.
constexpr std::array<Count, 5> kClasses{kVectorClass, kPetscMatrixClass, 1211218, 1211219, 1211221};
constexpr Count kDenseMark = -1;
/// Far past any file, and small enough for sums of sizes.
constexpr Count kLargestSize = Count{1} << 48U;

Count whole_at(const char* bytes, int width) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, width);
  return static_cast<Count>(be64toh(bits)) >> (64 - 8 * width);
}

/// Reads a file's numbers from some byte on.
class Cursor {
 public:
  Cursor(const std::string& path, Count offset)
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

  double real(int width) {
    const Count bits = whole(width);
    return width == 4 ? std::bit_cast<float>(static_cast<std::int32_t>(bits))
                      : std::bit_cast<double>(bits);
  }

  Count size(int width, std::string_view what, Count least = 0) {
    const Count number = whole(width);
    if (number < least || number > kLargestSize)
      refuse(fmt::format("the number of {} is {}, outside 0 to {}", what, number, kLargestSize));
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

Count columns_offset(const Header& header) {
  return header.data_offset + header.rows * header.petsc.index_bytes;
}

Count values_offset(const Header& header) {
  if (header.layout == Layout::petsc_dense) return header.data_offset;
  return columns_offset(header) + header.records * header.petsc.index_bytes;
}

/// Whether the file, or an object in it, ends after values of this width. Notes a vector there.
bool ends_after_values(const std::string& path, Header& header) {
  const int index_bytes = header.petsc.index_bytes;
  Cursor after(path, values_offset(header) + header.records * header.petsc.scalar_bytes - 1);
  if (!after.has(1)) return false;
  after.whole(1);
  if (!after.has(index_bytes)) return !after.has(1);
  const Count next_class = after.whole(index_bytes);
  if (next_class == kVectorClass && !header.has_one_index) {
    header.petsc.vector_rows = after.size(index_bytes, "rows");
    header.petsc.vector_offset = after.offset();
  }
  return std::count(kClasses.begin(), kClasses.end(), next_class) > 0;
}

/// Eight bytes are taken as a double: complex single precision cannot be told from that.
void find_scalar_type(const std::string& path, Header& header) {
  for (const int bytes : {8, 4, 16}) {
    header.petsc.scalar_bytes = bytes;
    header.field = bytes == 16 ? Field::complex : Field::real;
    if (ends_after_values(path, header)) return;
  }
  fail(ErrorCode::invalid_input,
       "{}: the header promises {} entries, but the file's length fits no type of value; it is cut "
       "short or damaged",
       path, header.records);
}

template <class T>
class PetscReader final : public PieceReader<T> {
 public:
  using PieceReader<T>::header;

  PetscReader(const std::string& path, const Header& given, Count first_row, Count end_row,
              Count entries_before)
      : PieceReader<T>(given, entries_before),
        is_sparse_(given.layout == Layout::petsc_sparse),
        lengths_(path, given.data_offset + first_row * given.petsc.index_bytes),
        columns_(path, columns_offset(given) + entries_before * given.petsc.index_bytes),
        values_(path, values_offset(given) + entries_before * given.petsc.scalar_bytes),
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
    const double real = values_.real(std::min(header().petsc.scalar_bytes, 8));
    this->add(row_, column, real, header().field == Field::complex ? values_.real(8) : 0);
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

bool starts_as_petsc(std::string_view bytes) {
  const auto has_class = [&](int width) {
    const Count first = std::ssize(bytes) >= width ? whole_at(&bytes.front(), width) : 0;
    return std::count(kClasses.begin(), kClasses.end(), first) > 0;
  };
  return has_class(4) || has_class(8);
}

Header read_petsc_header(const std::string& path) {
  Cursor top(path, 0);
  Header header;
  Count first_class = top.whole(4);
  const int width = header.petsc.index_bytes = first_class == 0 ? 8 : 4;
  if (width == 8) first_class = top.whole(4);
  header.has_one_index = first_class == kVectorClass;
  if (!header.has_one_index && first_class != kPetscMatrixClass)
    top.refuse("the first PETSc object is neither a matrix nor a vector");
  header.rows = top.size(width, "rows");
  header.columns = header.has_one_index ? 1 : top.size(width, "columns");
  header.records = header.has_one_index ? kDenseMark : top.size(width, "entries", kDenseMark);
  header.layout = header.records == kDenseMark ? Layout::petsc_dense : Layout::petsc_sparse;
  if (header.layout == Layout::petsc_dense) {
    if (header.columns > 0 && header.rows > kLargestSize / header.columns)
      top.refuse("the dense matrix is larger than any file");
    header.records = header.rows * header.columns;
  }
  if (header.rows == 0 && header.records > 0) top.refuse("the matrix has entries, but no rows");
  header.data_offset = top.offset();
  find_scalar_type(path, header);
  return header;
}

Header petsc_vector(const Header& matrix) {
  Header header = matrix;
  header.layout = Layout::petsc_dense;
  header.rows = header.records = matrix.petsc.vector_rows;
  header.columns = 1;
  header.data_offset = matrix.petsc.vector_offset;
  return header;
}

Count count_petsc_entries(const std::string& path, const Header& header, Count first_row,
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
std::unique_ptr<PieceReader<T>> open_petsc(const std::string& path, const Header& header,
                                           Count first_row, Count end_row, Count entries_before) {
  return std::make_unique<PetscReader<T>>(path, header, first_row, end_row, entries_before);
}

#define STRAKE_INSTANTIATE(T)                                                                   \
  template std::unique_ptr<PieceReader<T>> open_petsc(const std::string&, const Header&, Count, \
                                                      Count, Count);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
