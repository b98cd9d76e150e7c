#include "dist/io/checkpoint.hpp"

#include <bit>
#include <filesystem>
#include <numeric>
#include <strake/files.hpp>

#include "core/io/input_file.hpp"
#include "dist/io/shared_file.hpp"
#include "kernels/sparse/fingerprint.hpp"
#include "kernels/trace_range.hpp"

namespace strake::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr auto kMagic =
    std::bit_cast<std::uint64_t>(std::array{'S', 'T', 'R', 'A', 'K', 'E', 'C', 'P'});
constexpr std::uint64_t kVersion = 1;
/// A checkpoint is loaded in pieces of 16 MiB, which bounds the extra memory on rank 0.
constexpr Count kPieceBytes = 1 << 24;
/// Hashes are added modulo 2⁶⁰, so their total does not depend on how the rows are distributed.
constexpr std::uint64_t kHashModulus = std::uint64_t{1} << 60U;
/// A right-hand side such as A·1 can differ in its last bits with the number of ranks, so the
/// fingerprint ignores them.
constexpr unsigned kIgnoredBitsOfB = 20;

struct FileHeader {
  std::uint64_t magic;
  std::uint64_t version;
  std::uint64_t scalar;
  std::uint64_t rows;
  std::uint64_t columns;
  std::uint64_t fingerprint;
  std::uint64_t checksum;
  std::uint64_t own_checksum;

  [[nodiscard]] std::uint64_t hash() const {
    std::uint64_t chain = 0;
    for (const std::uint64_t word : {magic, version, scalar, rows, columns, fingerprint, checksum})
      chain = splitmix64(chain + word);
    return chain;
  }
};

template <class T>
constexpr std::uint64_t kScalar = (kIsComplex<T> ? 2 : 0) + (kIsSingle<T> ? 0 : 1);

[[noreturn]] void refuse(const std::string& path, std::string_view why) {
  fail(ErrorCode::invalid_input,
       "the checkpoint {} {}; it was left as it is. Remove it to start afresh", path, why);
}

FileHeader read_file_header(InputFile& file) {
  FileHeader header{};
  const std::size_t bytes = file.read(reinterpret_cast<char*>(&header), sizeof(header));
  if (header.magic != kMagic)
    refuse(file.path().shown, bytes == 0 ? "is empty" : "is damaged, or is none of Strake's");
  if (bytes < sizeof(header) || header.own_checksum != header.hash())
    refuse(file.path().shown, "is damaged in its header");
  if (header.version != kVersion)
    refuse(file.path().shown, fmt::format("has the format {}, of a later Strake", header.version));
  return header;
}

}  // namespace

template <class T>
Checkpoint<T>::Checkpoint(std::string path, const DistMatrix<T>& matrix, const DistVectors<T>& b)
    : path_(std::move(path)), matrix_(matrix), b_(b), comm_(matrix.runtime.comm()) {
  namespace fs = std::filesystem;
  format_for(Output::checkpoint, path_);
  std::error_code ignored;
  const fs::file_status found = comm_.rank() == 0 ? fs::status(path_, ignored) : fs::file_status();
  if (fs::exists(found) && !fs::is_regular_file(found))
    fail(ErrorCode::invalid_argument, "the checkpoint {} must be a plain file", path_);
  if (comm_.rank() == 0) OutputFile::probe(path_, file_bytes());
  exists_ = comm_.any(fs::exists(found));
}

template <class T>
Count Checkpoint<T>::file_bytes() const {
  return Count{sizeof(FileHeader)} + matrix_.columns.total() * row_bytes();
}

template <class T>
std::uint64_t Checkpoint<T>::sum_over_ranks(std::uint64_t own) {
  const std::vector<std::uint64_t> all = comm_.gather_all(own);
  return std::accumulate(all.begin(), all.end(), std::uint64_t{0}) % kHashModulus;
}

template <class T>
std::uint64_t Checkpoint<T>::hash_of(MultiVectorView<const T> vectors, const Partition& rows,
                                     unsigned ignored_bits) {
  std::uint64_t own = 0;
  for (Count j = 0; j < vectors.columns; ++j) {
    own += Fingerprint::total(
        reduce_to_host(matrix_.runtime.device(), rows.size(comm_.rank()),
                       HashColumn<T>{vectors[j], rows.first(comm_.rank()), j, ignored_bits}));
  }
  return sum_over_ranks(own);
}

template <class T>
std::uint64_t Checkpoint<T>::fingerprint() {
  if (fingerprint_) return *fingerprint_;
  const SplitRows<T>& split = matrix_.split;
  const auto hash = [&](const Csr<T>& block, const Count* column_ids) {
    return Fingerprint::total(reduce_to_host(
        matrix_.runtime.device(), block.rows(),
        HashEntries<T>{{block.view(), matrix_.first_row(), matrix_.first_column(), column_ids}}));
  };
  const std::uint64_t of_a =
      sum_over_ranks(hash(split.local, nullptr) + hash(split.halo, split.halo_columns.data()));
  return fingerprint_.emplace(splitmix64(of_a) + hash_of(b_.view(), b_.rows, kIgnoredBitsOfB));
}

template <class T>
void Checkpoint<T>::save(MultiVectorView<const T> x) {
  const TraceRange range("checkpoint");
  FileHeader header{.magic = kMagic,
                    .version = kVersion,
                    .scalar = kScalar<T>,
                    .rows = static_cast<std::uint64_t>(matrix_.columns.total()),
                    .columns = static_cast<std::uint64_t>(x.columns),
                    .fingerprint = fingerprint(),
                    .checksum = hash_of(x, matrix_.columns, 0),
                    .own_checksum = 0};
  header.own_checksum = header.hash();
  SharedFile file(comm_, path_);
  file.append({reinterpret_cast<const char*>(&header), sizeof(header)});
  file.append_in_parallel(matrix_.local_columns(), row_bytes(), [&](Count first, Count count) {
    std::string bytes(count * row_bytes(), '\0');
    std::vector<T> column(count);
    for (Count j = 0; j < x.columns; ++j) {
      matrix_.runtime.device().transfer(column.data(), x[j] + first, count * sizeof(T));
      for (Count i = 0; i < count; ++i)
        std::memcpy(&bytes[i * row_bytes() + j * sizeof(T)], &column[i], sizeof(T));
    }
    return bytes;
  });
  file.commit();
  comm_.check_errors();
  exists_ = true;
}

template <class T>
void Checkpoint<T>::load(DistVectors<T>& x) {
  std::optional<InputFile> file;  // Only rank 0 is sure to see the file.
  if (comm_.rank() == 0) file.emplace(path_);
  const FileHeader header = comm_.broadcast(file ? read_file_header(*file) : FileHeader{});
  if (header.scalar != kScalar<T>) refuse(path_, "is of another system, with another scalar type");
  if (std::cmp_not_equal(header.rows, x.rows.total()) ||
      std::cmp_not_equal(header.columns, x.columns))
    refuse(path_,
           fmt::format("is of another system, with {} x {} unknowns", header.rows, header.columns));
  if (header.fingerprint != fingerprint())
    refuse(path_, "is of another system: the matrix or the right-hand side differs");

  const Count rows = x.local_rows();
  const auto read = [&](Count count, Count expected) {
    std::string bytes(count, '\0');
    if (std::cmp_not_equal(file->read(bytes.data(), count), expected))
      refuse(path_, "is damaged: it has the wrong length");
    return bytes;
  };
  std::vector<T> by_column(rows * x.columns);
  const Count piece_rows = std::max<Count>(kPieceBytes / std::max<Count>(row_bytes(), 1), 1);
  for (int rank = 0; rank < comm_.size(); ++rank) {
    for (Count first = 0; first < x.rows.size(rank); first += piece_rows) {
      const Count size = std::min(piece_rows, x.rows.size(rank) - first) * row_bytes();
      const std::string bytes = comm_.send(0, rank, file ? read(size, size) : "");
      for (Count k = 0; k * Count{sizeof(T)} < std::ssize(bytes); ++k) {
        std::memcpy(static_cast<void*>(&by_column[k % x.columns * rows + first + k / x.columns]),
                    &bytes[k * sizeof(T)], sizeof(T));
      }
    }
  }
  if (file) read(1, 0);
  auto values = Buffer<T>::from_host(x.runtime.device(), by_column);
  if (header.checksum != hash_of({values.data(), x.columns, rows}, x.rows, 0))
    refuse(path_, "is damaged: its checksum is wrong");
  x.values = std::move(values);
}

#define STRAKE_INSTANTIATE(T) template class Checkpoint<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
