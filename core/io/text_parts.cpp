#include "core/io/text_parts.hpp"

#include <iterator>

#include "core/host_threads.hpp"
#include "core/io/market_reader.hpp"
#include "core/io/plain_coordinates.hpp"

namespace strake::detail {

int count_text_parts(Count bytes, int threads) {
  // A reader's buffer takes twice this, so smaller parts would mostly read each other's bytes.
  constexpr Count kLeastBytes = LineReader::kLongestLine;
  return static_cast<int>(std::clamp<Count>(bytes / kLeastBytes, 1, threads));
}

template <class T>
TextParts<T>::TextParts(const std::string& path, const Header& header, Count begin, Count end,
                        int parts, int threads)
    : header_(header), threads_(threads), parts_(parts) {
  const Count length = ceil_div(end - begin, parts);
  in_parallel(threads_, parts, [&](Count p, int /*thread*/) {
    parts_[p].begin = std::min(begin + p * length, end);
    parts_[p].end = std::min(begin + (p + 1) * length, end);
    parts_[p].reader = std::make_unique<LineReader>(path);
  });
}

template <class T>
void TextParts<T>::parse(Part& part, LineTally before) const {
  LineReader& reader = *part.reader;
  part.pieces.clear();
  reader.restrict_to(part.begin, part.end, before.lines);
  const auto parser = open_market<T>(reader, header_, before.records);
  for (auto piece = parser->next_piece(); !piece.empty(); piece = parser->next_piece())
    part.pieces.push_back(std::move(piece));
  part.tally = {reader.line_number() - before.lines, parser->records() - before.records};
  part.is_parsed = true;
}

template <class T>
LineTally TextParts<T>::survey() {
  in_parallel(threads_, std::ssize(parts_), [&](Count p, int /*thread*/) {
    Part& part = parts_[p];
    LineReader& reader = *part.reader;
    try {
      reader.restrict_to(part.begin, part.end, std::nullopt);
      const bool has_coordinates = header_.layout == Layout::coordinate;
      const std::optional<Count> records =
          has_coordinates ? parse_plain_coordinates(reader, header_, part.pieces)
                          : count_records(reader);
      if (!records) return parse(part, {});
      part.tally = {reader.line_number(), *records};
      part.is_parsed = has_coordinates;
    } catch (const Error& error) {
      // The second pass meets the fault again, when it can name the line.
      if (error.code() != ErrorCode::invalid_input) throw;
    }
  });
  LineTally all;
  for (const Part& part : parts_) all = all + part.tally;
  return all;
}

template <class T>
ParsedText<T> TextParts<T>::finish(LineTally before) {
  std::vector<LineTally> starts{before};
  for (const Part& part : parts_) starts.push_back(starts.back() + part.tally);
  in_parallel(threads_, std::ssize(parts_), [&](Count p, int /*thread*/) {
    if (!parts_[p].is_parsed || starts[p + 1].records > header_.records)
      parse(parts_[p], starts[p]);
  });
  ParsedText<T> whole{{}, starts.back(), 0};
  for (Part& part : parts_) {
    std::ranges::move(part.pieces, std::back_inserter(whole.pieces));
    // Only the last line of the file can lack its newline.
    if (part.reader->unterminated_line() > 0) whole.unterminated_line = whole.end.lines;
  }
  return whole;
}

#define STRAKE_INSTANTIATE(T) template class TextParts<T>;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
