// Parses a Matrix Market file or a plain list on several threads. Messages need line numbers, and
// the position of an array's entry follows from the number of entries before it. So the threads
// first count the lines of their parts, and then parse them just as one reader would.
#pragma once

#include <memory>
#include <vector>

#include "core/io/piece_reader.hpp"

namespace strake::detail {

struct LineTally {
  Count lines = 0;
  Count records = 0;

  LineTally operator+(const LineTally& other) const {
    return {lines + other.lines, records + other.records};
  }
};

template <class T>
struct ParsedText {
  EntryPieces<T> pieces;  ///< In the file's order. None is empty.
  LineTally end;          ///< Counted from the start of the file.
  Count unterminated_line = 0;
};

/// The lines that start in the bytes [begin, end) of a seekable file, in equal parts.
class TextParts {
 public:
  TextParts(const std::string& path, Count begin, Count end, int parts, int threads);

  /// The number of parts that repays the threads' buffers.
  static int parts_for(Count bytes, int threads);

  [[nodiscard]] const InputFile& file() const { return readers_.front()->file(); }

  /// Returns the tally of the range. If the range ends the file, nothing depends on its last part,
  /// which is then left out.
  LineTally count();

  /// Call it after count(). `before` tallies the file up to the range. It throws the first fault.
  template <class T>
  ParsedText<T> parse(const Header& header, LineTally before);

 private:
  int threads_;
  std::vector<Count> starts_;  ///< Each part's first byte, and the end.
  std::vector<std::unique_ptr<LineReader>> readers_;
  std::vector<LineTally> tallies_;
};

}  // namespace strake::detail
