#include "core/io/market_reader.hpp"

#include <algorithm>

#include "core/io/fields.hpp"
#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

Count first_stored_row(const Header& header, Count column) {
  if (header.symmetry == Symmetry::general) return 0;
  return header.symmetry == Symmetry::skew ? column + 1 : column;
}

template <class T>
class MarketReader final : public PieceReader<T> {
 public:
  using PieceReader<T>::header;

  MarketReader(LineReader& reader, const Header& given, Count records_before)
      : PieceReader<T>(given, records_before),
        reader_(reader),
        row_(first_stored_row(given, 0) + records_before) {}

  [[nodiscard]] Count unterminated_line() const override { return reader_.unterminated_line(); }

 private:
  bool read_record() override {
    for (std::string_view line; reader_.next(line);) {
      Fields fields(reader_, line);
      if (fields.at_end()) continue;
      if (this->records() >= header().records) {
        refuse(count_mismatch(header(), fmt::format("{} or more", this->records() + 1)));
      }
      parse_record(fields);
      if (fields.at_end()) return true;
      refuse(fmt::format("the line has more fields than the banner calls for: {}",
                         excerpt(fields.word())));
    }
    return false;
  }

  void parse_record(Fields& fields) {
    if (header().layout == Layout::coordinate) {
      const Count row = parse_index(fields, "row index", header().rows);
      parse_value(
          fields, row,
          header().has_one_index ? 0 : parse_index(fields, "column index", header().columns));
    } else {
      while (row_ >= header().rows) row_ += first_stored_row(header(), ++column_) - header().rows;
      parse_value(fields, row_++, column_);
    }
  }

  Count parse_index(Fields& fields, std::string_view what, Count size) const {
    return this->checked_index(fields.whole(what), 1, size, what);
  }

  void parse_value(Fields& fields, Count row, Count column) {
    const double real = header().field == Field::pattern ? 1 : fields.real("value");
    this->add(row, column, real,
              header().field == Field::complex ? fields.real("imaginary part") : 0);
  }

  [[noreturn]] void refuse(std::string_view why) const override { reader_.refuse(why); }

  LineReader& reader_;
  Count row_;  ///< The next position in an array, which is stored column by column.
  Count column_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<PieceReader<T>> open_market(LineReader& reader, const Header& header,
                                            Count records_before) {
  return std::make_unique<MarketReader<T>>(reader, header, records_before);
}

Count count_records(LineReader& reader) {
  Count records = 0;
  for (std::string_view line; reader.next(line);) records += Fields(reader, line).at_end() ? 0 : 1;
  return records;
}

void check_complete(const FileName& path, const Header& header, Count records, Count last_line) {
  if (records < header.records) {
    fail(ErrorCode::invalid_input, "{}, line {}: the file ends early: {}", path,
         std::max<Count>(last_line, 1), count_mismatch(header, std::to_string(records)));
  }
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<PieceReader<T>> open_market(LineReader&, const Header&, Count);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
