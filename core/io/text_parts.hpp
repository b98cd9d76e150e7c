// Parses a Matrix Market file on several threads, with the results and the messages
// of one reader. A message needs its line's number, and the position of an array's entry follows
// from the number of entries before it. So a first pass tallies each part's lines, and a second
// parses them. Coordinates need no position, so the first pass parses them already, and the second
// returns only to a part with a fault.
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

/// The number of parts that repays the threads' buffers.
int count_text_parts(Count bytes, int threads);

/// The lines that start in the bytes [begin, end) of a seekable file, in equal parts.
template <class T>
class TextParts {
 public:
  TextParts(const std::string& path, const Header& header, Count begin, Count end, int parts,
            int threads);

  [[nodiscard]] const InputFile& file() const { return parts_.front().reader->file(); }

  /// The first pass. It returns the tally of the range, which is right if the range has no fault.
  LineTally survey();
  /// The second pass. `before` tallies the file up to the range. It throws the first fault.
  ParsedText<T> finish(LineTally before);

 private:
  struct Part {
    Count begin = 0;
    Count end = 0;
    std::unique_ptr<LineReader> reader;
    LineTally tally;
    bool is_parsed = false;
    EntryPieces<T> pieces;
  };

  void parse(Part& part, LineTally before) const;

  Header header_;
  int threads_;
  std::vector<Part> parts_;
};

}  // namespace strake::detail
