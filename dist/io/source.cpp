#include "dist/io/source.hpp"

#include <filesystem>
#include <numeric>
#include <utility>

#include "core/host_threads.hpp"
#include "core/io/contents.hpp"
#include "core/io/object_choice.hpp"
#include "core/io/text_parts.hpp"
#include "core/io/whole_file.hpp"
#include "dist/matrix/routing.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

template <class T>
void require_scalar_fits(const Source& source) {
  if (source.header().field == Field::complex && !kIsComplex<T>)
    fail(ErrorCode::invalid_argument, "{} is complex, and cannot be read as real", source.name());
}

/// Collective. Adds the tallies of the ranks before this one to the lines of the header.
LineTally tally_before(HostCommunicator& comm, const Header& header, LineTally own) {
  const std::vector<LineTally> tallies = comm.gather_all(own);
  return std::accumulate(tallies.begin(), tallies.begin() + comm.rank(),
                         LineTally{header.last_line, 0});
}

/// Collective. Throws if the file ended early, and warns if it may have. This rank has read up to
/// `end`.
void require_proper_end(const Source& source, LineTally end, Count unterminated_line) {
  HostCommunicator& comm = source.runtime()->comm();
  const Count records = comm.max(end.records);
  check_complete(source.name(), source.header(), records, comm.max(end.lines));
  const Count line = comm.max(unterminated_line);
  if (line == 0 || records == 0) return;
  source.warn(unterminated_warning(source.name(), line));
}

}  // namespace

Source::Source(std::shared_ptr<Runtime> runtime, std::string name, std::string scalar,
               std::function<void(const std::string&)> on_warning)
    : runtime_(std::move(runtime)),
      name_(std::move(name)),
      on_warning_(std::move(on_warning)),
      scalar_(std::move(scalar)) {
  HostCommunicator& comm = runtime_->comm();
  comm.require_same(name_, "the input");
  comm.require_same(scalar_, "the scalar");
  std::optional<InputName> input = comm.rank() == 0 ? find_input(name_) : InputName{};
  // A file named poisson7 does not make poisson7:64 one of its objects.
  if (input && !input->object.empty() && parse_problem(name_)) input.reset();
  if (comm.any(!input) || !input) {
    problem_ = parse_problem(name_);
    if (problem_) return;
    fail(ErrorCode::invalid_input, "there is no file '{}'{}", name_, problem_advice(name_));
  }
  if (comm.rank() == 0) objects_ = contents_of(*input);
  if (comm.any(std::ranges::any_of(objects_, &StoredObject::is_complex)))
    header_.field = Field::complex;
  const bool depends_on_role =
      objects_.size() > 1 ||
      std::ranges::count(objects_, StoredObject::Kind::table, &StoredObject::kind) > 0;
  if (!comm.any(depends_on_role)) open(Role::vectors);
}

void Source::open(Role role) {
  HostCommunicator& comm = runtime_->comm();
  Header header;
  if (comm.rank() == 0) {
    object_ = object_for(role, file_of(name_), objects_).open(role);
    objects_.clear();
    header = object_->header;
    is_whole_file_ = object_->reader && object_->file.location == name_;
    if (is_whole_file_ && !names_own_descriptor(name_))
      seekable_size_ = object_->reader->file().seekable_size();
  }
  header.must_fit_single = header_.must_fit_single;
  header.keeps_non_finite = header_.keeps_non_finite;
  header_ = comm.broadcast(header);
  is_open_ = true;
  is_whole_file_ = comm.broadcast(is_whole_file_);
  seekable_size_ = comm.broadcast(seekable_size_);
  for (const std::string& warning : {comm.broadcast(object_ ? object_->warning : std::string()),
                                     choose_petsc_scalar(name_, header_, scalar_)}) {
    if (!warning.empty()) warn(warning);
  }
}

void Source::select(Role role) {
  if (!is_open_ && !problem_) open(role);
}

void Source::skip_to_vectors() {
  select(Role::vectors);
  header_ = header_of_vectors(name_, header_);
}

void Source::require_matrix() {
  select(Role::matrix);
  require_petsc_scalar(name_, header_);
  const int ranks = runtime_->comm().size();
  to_index(ceil_div(header_.rows, ranks), "rows of " + name_);
  to_index(ceil_div(header_.columns, ranks), "columns of " + name_);
}

void Source::require_same_file(const InputFile& file) const {
  if (file.seekable_size() != seekable_size_) {
    fail(ErrorCode::invalid_input, "{} is not the same file on every rank", name_);
  }
}

Count Source::claim_byte_range(LineReader& reader) {
  HostCommunicator& comm = runtime_->comm();
  const int rank = comm.rank();
  const Partition bytes = Partition::even(seekable_size_ - header_.data_offset, comm.size());
  const Count begin = header_.data_offset + bytes.first(rank);
  const Count end = header_.data_offset + bytes.end(rank);
  require_same_file(reader.file());

  // Each rank first counts its lines, since error messages need line numbers, and the position of
  // an array's entry follows from the number of entries before it.
  LineTally mine;
  if (rank + 1 < comm.size()) {
    reader.restrict_to(begin, end, std::nullopt);
    mine.records = count_records(reader);
    mine.lines = reader.line_number();
  }
  const LineTally before = tally_before(comm, header_, mine);
  reader.restrict_to(begin, end, before.lines);
  return before.records;
}

template <class T>
std::unique_ptr<PieceReader<T>> Source::open_rows_of_petsc() {
  HostCommunicator& comm = runtime_->comm();
  const Partition rows = Partition::even(header_.rows, comm.size());
  const Count first = rows.first(comm.rank());
  const Count end = rows.end(comm.rank());
  require_same_file(InputFile(name_));
  const Count before =
      Partition::from_sizes(comm.gather_all(count_petsc_entries(name_, header_, first, end)))
          .first(comm.rank());
  if (before > header_.records) return nullptr;  // An earlier rank will report the bad row length.
  return open_petsc<T>(name_, header_, first, end, before);
}

template <class T>
std::unique_ptr<PieceReader<T>> Source::open_pieces() {
  require_scalar_fits<T>(*this);
  if (runtime_->comm().size() == 1 || seekable_size_ < 0 || header_.is_boeing() ||
      header_.as_stored) {
    return object_ ? open_whole_file<T>(*object_, header_) : nullptr;
  }
  if (header_.is_petsc()) return open_rows_of_petsc<T>();
  if (!object_) object_ = OpenObject{name_, header_, std::make_shared<LineReader>(name_)};
  const Count records_before = claim_byte_range(*reader());
  return open_market<T>(*reader(), header_, records_before);
}

template <class T>
void Source::require_complete(const PieceReader<T>* pieces) {
  require_proper_end(
      *this, {reader() != nullptr ? reader()->line_number() : 0, pieces ? pieces->records() : 0},
      pieces ? pieces->unterminated_line() : 0);
}

template <class T>
EntryPieces<T> Source::read_entries(const Partition& rows, bool transposed) {
  HostCommunicator& comm = runtime_->comm();
  const auto oriented = [&](std::vector<Entry<T>> piece) {
    if (transposed) {
      for (Entry<T>& entry : piece) std::swap(entry.row, entry.column);
    }
    return piece;
  };
  const auto route = [&](const auto& next_piece) {
    if (comm.size() > 1)
      return route_entries<T>(comm, rows, [&] { return oriented(next_piece()); });
    EntryPieces<T> pieces;
    for (auto piece = next_piece(); !piece.empty(); piece = next_piece())
      pieces.push_back(oriented(std::move(piece)));
    return pieces;
  };
  const int rank = comm.rank();
  const int threads = threads_of(runtime_->host());
  const bool is_seekable_text = seekable_size_ >= 0 && header_.is_market() && !header_.as_stored;
  const Partition bytes =
      Partition::even(is_seekable_text ? seekable_size_ - header_.data_offset : 0, comm.size());
  const int parts = count_text_parts(bytes.size(rank), threads);
  // One rank has the file open already, so it can read even one that has since been removed.
  std::error_code removed;
  const bool has_parts =
      comm.size() > 1 || (parts > 1 && static_cast<Count>(std::filesystem::file_size(
                                           name_, removed)) == seekable_size_);
  if (!is_seekable_text || !has_parts) {
    const auto parser = open_pieces<T>();
    EntryPieces<T> pieces =
        route([&] { return parser ? parser->next_piece() : std::vector<Entry<T>>(); });
    require_complete(parser.get());
    return pieces;
  }

  require_scalar_fits<T>(*this);
  TextParts<T> text(name_, header_, header_.data_offset + bytes.first(rank),
                    header_.data_offset + bytes.end(rank), parts, threads);
  require_same_file(text.file());
  ParsedText<T> parsed = text.finish(tally_before(comm, header_, text.survey()));
  require_proper_end(*this, parsed.end, parsed.unterminated_line);
  std::size_t next = 0;
  return route([&] {
    return next < parsed.pieces.size() ? std::move(parsed.pieces[next++]) : std::vector<Entry<T>>();
  });
}

#define STRAKE_INSTANTIATE(T)                                     \
  template std::unique_ptr<PieceReader<T>> Source::open_pieces(); \
  template void Source::require_complete(const PieceReader<T>*);  \
  template EntryPieces<T> Source::read_entries(const Partition&, bool);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
