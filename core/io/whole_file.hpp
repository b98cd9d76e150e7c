#pragma once

#include "core/io/boeing_reader.hpp"
#include "core/io/market_reader.hpp"
#include "core/io/petsc_reader.hpp"
#include "core/io/stored_object.hpp"

namespace strake::detail {

/// Checks the entries of an object that comes as a stream.
template <class T>
class StreamReader final : public PieceReader<T> {
 public:
  StreamReader(OpenObject& object, const Header& given)
      : PieceReader<T>(given, 0), object_(object) {}

 private:
  bool read_record() override {
    StoredEntry entry{};
    if (!object_.next(entry)) return false;
    const Count base = object_.index_base;
    const Count row = this->checked_index(entry.row, base, this->header().rows, "row index");
    const Count column =
        this->checked_index(entry.column, base, this->header().columns, "column index");
    this->add(row, column, entry.value.re, entry.value.im);
    return true;
  }

  [[noreturn]] void refuse(std::string_view why) const override {
    fail(ErrorCode::invalid_input, "{}: {}", object_.file, why);
  }

  OpenObject& object_;
};

/// Opens a reader for all of an object, in any format. `header` may have moved on to its vectors.
template <class T>
std::unique_ptr<PieceReader<T>> open_whole_file(OpenObject& object, const Header& header) {
  if (header.is_streamed()) return std::make_unique<StreamReader<T>>(object, header);
  if (header.is_petsc()) return open_petsc<T>(object.file, header, 0, header.rows, 0);
  return header.is_boeing() ? open_boeing<T>(object.file, header)
                            : open_market<T>(*object.reader, header, 0);
}

}  // namespace strake::detail
