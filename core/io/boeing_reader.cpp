#include "core/io/boeing_reader.hpp"

#include <algorithm>

#include "core/io/fields.hpp"
#include "core/text.hpp"

namespace strake::detail {
namespace {

/// This is larger than any real file's sizes, and small enough that sums of sizes cannot overflow.
constexpr Count kLargestSize = Count{1} << 52U;

std::string_view after_line(std::string_view text) {
  return text.substr(std::min(text.find('\n'), text.size() - 1) + 1);
}

std::string_view header_line(LineReader& reader) {
  std::string_view line;
  if (!reader.next(line)) reader.refuse("the file ends within its Harwell-Boeing header");
  return line;
}

Count read_size(const LineReader& reader, Fields& fields, std::string_view what) {
  const Count size = fields.whole(what);
  if (size < 0 || size > kLargestSize) {
    reader.refuse(fmt::format("the {} is {}, outside 0 to {}", what, size, kLargestSize));
  }
  return size;
}

void read_type_and_sizes(LineReader& reader, Header& header) {
  Fields fields(reader, header_line(reader));
  const std::string type = lower_case(fields.word());
  if (type.size() != 3)
    reader.refuse(fmt::format("the type {} must have three letters", excerpt(type)));
  if (type[2] == 'e')
    reader.refuse("the matrix is a list of finite elements; only assembled ones are read");
  if (type[0] == 'c') header.field = Field::complex;
  if (type[0] == 'p' || type[0] == 'q') header.field = Field::pattern;
  if (type[1] == 's') header.symmetry = Symmetry::symmetric;
  if (type[1] == 'h') header.symmetry = Symmetry::hermitian;
  if (type[1] == 'z') header.symmetry = Symmetry::skew;
  header.rows = read_size(reader, fields, "number of rows");
  header.columns = read_size(reader, fields, "number of columns");
  header.records = read_size(reader, fields, "number of entries");
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    reader.refuse(fmt::format("a matrix of {} x {} is not square, so it cannot have the type {}",
                              header.rows, header.columns, excerpt(type)));
  }
}

/// Removes the next outermost parenthesised group from the line, and returns it.
std::string_view next_format(std::string_view& line) {
  line.remove_prefix(std::min(line.find('('), line.size()));
  std::size_t length = 0;
  for (int depth = 0; length < line.size() && (length == 0 || depth > 0); ++length) {
    if (line[length] == '(') ++depth;
    if (line[length] == ')') --depth;
  }
  const std::string_view format = line.substr(0, length);
  line.remove_prefix(length);
  return format;
}

FortranFormat required_format(const LineReader& reader, std::string_view& line,
                              std::string_view what) {
  const std::string_view text = next_format(line);
  const std::optional<FortranFormat> format = FortranFormat::parse(text);
  if (!format) {
    reader.refuse(fmt::format("the format of the {} is {}; it must be like (16I5) or (1P,4E20.12)",
                              what, text.empty() ? "missing" : excerpt(text)));
  }
  return *format;
}

Count numbers_per_value(const Header& header) {
  if (header.field == Field::pattern) return 0;
  return header.field == Field::complex ? 2 : 1;
}

Count lines_before_indices(const Header& header) {
  return header.last_line + header.boeing.pointers.lines_for(header.columns + 1);
}

Count lines_before_values(const Header& header) {
  if (header.layout == Layout::boeing_dense) return header.last_line;
  return lines_before_indices(header) + header.boeing.indices.lines_for(header.records);
}

template <class T>
class BoeingReader final : public PieceReader<T> {
 public:
  using PieceReader<T>::header;

  BoeingReader(const FileName& path, const Header& given)
      : PieceReader<T>(given, 0),
        is_sparse_(given.layout == Layout::boeing_sparse),
        pointers_(path, given.last_line, given.boeing.pointers, is_sparse_ ? given.columns + 1 : 0,
                  "column pointers"),
        indices_(path, lines_before_indices(given), given.boeing.indices,
                 is_sparse_ ? given.records : 0, "row indices"),
        values_(path, lines_before_values(given), given.boeing.values,
                given.records * numbers_per_value(given), "values") {}

  [[nodiscard]] Count unterminated_line() const override {
    return last_read_->reader().unterminated_line();
  }

 private:
  bool read_record() override {
    const Count record = this->records();
    while (is_sparse_ && record == column_end_ && column_ < header().columns) read_pointer();
    if (record == header().records) return false;
    last_read_ = &indices_;
    const Count row = is_sparse_
                          ? this->checked_index(indices_.whole(), 1, header().rows, "row index")
                          : record % header().rows;
    if (header().field != Field::pattern) last_read_ = &values_;
    const double real = header().field == Field::pattern ? 1 : values_.real();
    const double imaginary = header().field == Field::complex ? values_.real() : 0;
    this->add(row, is_sparse_ ? column_ - 1 : record / header().rows, real, imaginary);
    return true;
  }

  /// Reads the next column pointer. The first one ends no column, so column_ is one ahead of the
  /// column being read.
  void read_pointer() {
    const Count pointer = pointers_.whole();
    ++column_;
    const Count least = column_ == header().columns ? header().records + 1 : column_end_ + 1;
    const Count most = column_ == 0 ? 1 : header().records + 1;
    if (pointer < least || pointer > most) {
      throw OffsetError(
          fmt::format("{}, line {}: column pointer {} is {}; the pointers must rise from 1 to {}",
                      pointers_.reader().file().path(), pointers_.reader().line_number(),
                      column_ + 1, pointer, header().records + 1),
          std::max<Count>(column_ - 1, 0));
    }
    column_end_ = pointer - 1;
  }

  [[noreturn]] void refuse(std::string_view why) const override {
    last_read_->reader().refuse(why);
  }

  bool is_sparse_;
  FortranFields pointers_;
  FortranFields indices_;
  FortranFields values_;
  const FortranFields* last_read_ = &indices_;
  Count column_ = -1;
  Count column_end_ = 0;
};

}  // namespace

bool starts_as_boeing(std::string_view text) {
  const std::string_view counts = after_line(text);
  if (counts.find_first_not_of("0123456789 \t\r") != counts.find('\n')) return false;
  const std::string type = lower_case(skip_blanks(after_line(counts)).substr(0, 3));
  const auto is_in = [](char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  return type.size() == 3 && is_in(type[0], "rcipq") && is_in(type[1], "suhzr") &&
         is_in(type[2], "ae");
}

Header read_boeing_header(LineReader& reader) {
  Header header;
  header.layout = Layout::boeing_sparse;
  header_line(reader);
  header_line(reader);
  read_type_and_sizes(reader, header);
  std::string_view formats = header_line(reader);
  header.boeing.pointers = required_format(reader, formats, "column pointers");
  header.boeing.indices = required_format(reader, formats, "row indices");
  if (header.field != Field::pattern)
    header.boeing.values = required_format(reader, formats, "values");
  const std::optional<FortranFormat> vectors = FortranFormat::parse(next_format(formats));
  header.last_line = reader.line_number();

  Fields fields(reader, header_line(reader));
  const std::string kind = lower_case(fields.word());
  header.has_more_objects = kind.starts_with('f') || kind.starts_with('m');
  if (header.has_more_objects) ++header.last_line;
  if (kind.starts_with('f') && vectors && header.field != Field::pattern) {
    header.boeing.vectors = *vectors;
    header.boeing.vector_count = read_size(reader, fields, "number of right-hand sides");
  }
  return header;
}

Header boeing_vectors(const FileName& path, const Header& matrix) {
  Header header = matrix;
  header.columns = matrix.boeing.vector_count;
  if (header.columns == 0 || header.rows > kLargestSize / header.columns) {
    fail(ErrorCode::invalid_input, "{} holds a matrix, and no full right-hand side", path);
  }
  header.layout = Layout::boeing_dense;
  header.symmetry = Symmetry::general;
  header.records = header.rows * header.columns;
  header.last_line = lines_before_values(matrix) +
                     matrix.boeing.values.lines_for(matrix.records * numbers_per_value(matrix));
  header.boeing.values = matrix.boeing.vectors;
  return header;
}

template <class T>
std::unique_ptr<PieceReader<T>> open_boeing(const FileName& path, const Header& header) {
  return std::make_unique<BoeingReader<T>>(path, header);
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<PieceReader<T>> open_boeing(const FileName&, const Header&);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
