#include "dist/io/source.hpp"

#include <filesystem>
#include <utility>

#include "core/io/entry_reader.hpp"
#include "dist/io/routing.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

Source::Source(std::shared_ptr<Runtime> runtime, std::string name)
    : runtime_(std::move(runtime)), name_(std::move(name)) {
  Team& team = runtime_->team();
  team.require_same(name_, "the input");
  std::error_code unreachable;
  const bool is_missing = team.rank() == 0 && std::filesystem::status(name_, unreachable).type() ==
                                                  std::filesystem::file_type::not_found;
  if (team.any(is_missing)) {
    problem_ = parse_problem(name_);
    if (problem_) return;
    fail(ErrorCode::invalid_input, "there is no file '{}'{}", name_, problem_advice(name_));
  }
  if (team.rank() == 0) {
    LineReader& reader = reader_.emplace(name_);
    header_ = read_header(reader);
    seekable_size_ = reader.file().seekable_size();
  }
  header_ = team.broadcast(header_);
  seekable_size_ = team.broadcast(seekable_size_);
}

Count Source::claim_byte_range() {
  Team& team = runtime_->team();
  const int rank = team.rank();
  const Partition bytes = Partition::even(seekable_size_ - header_.data_offset, team.size());
  const Count begin = header_.data_offset + bytes.first(rank);
  const Count end = header_.data_offset + bytes.end(rank);
  LineReader& reader = reader_ ? *reader_ : reader_.emplace(name_);
  if (reader.file().seekable_size() != seekable_size_) {
    fail(ErrorCode::invalid_input, "{} is not the same file on every rank", name_);
  }

  // A quick count first: messages need line numbers, and an array's entries their places.
  struct Tally {
    Count lines = 0;
    Count records = 0;
  };
  Tally mine;
  if (rank + 1 < team.size()) {
    reader.restrict_to(begin, end, std::nullopt);
    mine.records = count_records(reader);
    mine.lines = reader.line_number();
  }
  const std::vector<Tally> tallies = team.gather_all(mine);
  Tally before{header_.last_line, 0};
  for (int r = 0; r < rank; ++r) {
    before.lines += tallies[r].lines;
    before.records += tallies[r].records;
  }
  reader.restrict_to(begin, end, before.lines);
  return before.records;
}

template <class T>
EntryPieces<T> Source::read_entries(const Partition& rows, bool transposed) {
  if (header_.field == Field::complex && !kIsComplex<T>) {
    fail(ErrorCode::invalid_argument, "{} is complex, and cannot be read as real", name_);
  }
  Team& team = runtime_->team();
  const Count records_before = seekable_size_ >= 0 && team.size() > 1 ? claim_byte_range() : 0;
  std::optional<EntryReader<T>> parser;
  if (reader_) parser.emplace(*reader_, header_, records_before);
  EntryPieces<T> pieces = route_entries<T>(team, rows, [&] {
    std::vector<Entry<T>> piece = parser ? parser->next_piece() : std::vector<Entry<T>>();
    if (transposed) {
      for (Entry<T>& entry : piece) std::swap(entry.row, entry.column);
    }
    return piece;
  });
  const Count records = team.max(parser ? parser->records() : 0);
  check_complete(name_, header_, records, team.max(reader_ ? reader_->line_number() : 0));
  return pieces;
}

#define STRAKE_INSTANTIATE(T) template EntryPieces<T> Source::read_entries(const Partition&, bool);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
