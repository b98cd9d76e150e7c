#include "core/io/text_parts.hpp"

#include <iterator>
#include <numeric>

#include "core/host_threads.hpp"
#include "core/io/market_reader.hpp"

namespace strake::detail {

TextParts::TextParts(const std::string& path, Count begin, Count end, int parts, int threads)
    : threads_(threads), readers_(parts), tallies_(parts) {
  const Count length = ceil_div(end - begin, parts);
  for (int part = 0; part <= parts; ++part) starts_.push_back(std::min(begin + part * length, end));
  in_parallel(threads_, parts, [&](Count part, int /*thread*/) {
    readers_[part] = std::make_unique<LineReader>(path);
  });
}

int TextParts::parts_for(Count bytes, int threads) {
  // A reader's buffer takes twice this, so smaller parts would mostly read each other's bytes.
  constexpr Count kLeastBytes = LineReader::kLongestLine;
  return static_cast<int>(std::clamp<Count>(bytes / kLeastBytes, 1, threads));
}

LineTally TextParts::count() {
  const bool ends_file = starts_.back() == file().seekable_size();
  in_parallel(threads_, std::ssize(readers_) - (ends_file ? 1 : 0),
              [&](Count part, int /*thread*/) {
                LineReader& reader = *readers_[part];
                try {
                  reader.restrict_to(starts_[part], starts_[part + 1], std::nullopt);
                  tallies_[part].records = count_records(reader);
                  tallies_[part].lines = reader.line_number();
                } catch (const Error& error) {
                  // parse() meets an overlong line again, when it can name the line and any earlier
                  // fault.
                  if (error.code() != ErrorCode::invalid_input) throw;
                }
              });
  return std::accumulate(tallies_.begin(), tallies_.end(), LineTally{});
}

template <class T>
ParsedText<T> TextParts::parse(const Header& header, LineTally before) {
  std::vector<LineTally> befores(tallies_.size());
  std::exclusive_scan(tallies_.begin(), tallies_.end(), befores.begin(), before);
  std::vector<ParsedText<T>> parts(readers_.size());
  in_parallel(threads_, std::ssize(parts), [&](Count part, int /*thread*/) {
    LineReader& reader = *readers_[part];
    reader.restrict_to(starts_[part], starts_[part + 1], befores[part].lines);
    const auto parser = open_market<T>(reader, header, befores[part].records);
    for (auto piece = parser->next_piece(); !piece.empty(); piece = parser->next_piece())
      parts[part].pieces.push_back(std::move(piece));
    parts[part].end = {reader.line_number(), parser->records()};
    parts[part].unterminated_line = parser->unterminated_line();
  });
  ParsedText<T> whole{{}, parts.back().end, 0};
  for (ParsedText<T>& part : parts) {
    std::ranges::move(part.pieces, std::back_inserter(whole.pieces));
    whole.unterminated_line = std::max(whole.unterminated_line, part.unterminated_line);
  }
  return whole;
}

#define STRAKE_INSTANTIATE(T) template ParsedText<T> TextParts::parse(const Header&, LineTally);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
