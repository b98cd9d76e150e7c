#include "core/io/petsc_arrays.hpp"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <limits>
#include <numeric>

#include "core/io/petsc_reader.hpp"

namespace strake::detail {
namespace {

/// The number at position i of a big-endian array.
template <class Stored>
Stored stored_at(const char* bytes, Count i) {
  std::conditional_t<sizeof(Stored) == 4, std::uint32_t, std::uint64_t> bits = 0;
  std::memcpy(&bits, bytes + i * sizeof(Stored), sizeof(Stored));
  if constexpr (sizeof(Stored) == 4) {
    return std::bit_cast<Stored>(be32toh(bits));
  } else {
    return std::bit_cast<Stored>(be64toh(bits));
  }
}

/// Returns whether all the indices are in [0, end).
template <class Stored, class Out>
bool decode_indices(const char* bytes, Count count, Count end, Out* out) {
  std::uint64_t largest = 0;  // As unsigned numbers, the negative ones are the largest.
  for (Count i = 0; i < count; ++i) {
    const Count index = stored_at<Stored>(bytes, i);
    largest = std::max(largest, static_cast<std::uint64_t>(index));
    out[i] = static_cast<Out>(index);
  }
  return largest < static_cast<std::uint64_t>(end);
}

template <class Out>
bool decode_indices(const char* bytes, int width, Count count, Count end, Out* out) {
  if (bytes == nullptr) return false;
  return width == 4 ? decode_indices<std::int32_t>(bytes, count, end, out)
                    : decode_indices<std::int64_t>(bytes, count, end, out);
}

/// Returns whether no part is NaN or exceeds `limit`.
template <class Stored, class T>
bool decode_values(const char* bytes, Count count, bool is_complex, double limit, T* out) {
  Count misfits = 0;
  for (Count i = 0; i < count; ++i) {
    const double real = stored_at<Stored>(bytes, is_complex ? 2 * i : i);
    const double imaginary = is_complex ? stored_at<Stored>(bytes, 2 * i + 1) : 0;
    misfits += std::fabs(real) <= limit && std::fabs(imaginary) <= limit ? 0 : 1;
    out[i] = from_parts<T>(real, imaginary);
  }
  return misfits == 0;
}

}  // namespace

PetscArrays::PetscArrays(Uploader& uploader, const std::string& path, const Header& header)
    : uploader_(uploader),
      header_(header),
      buffers_(uploader.threads()),
      descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

PetscArrays::~PetscArrays() {
  if (descriptor_ >= 0) close(descriptor_);
}

const char* PetscArrays::fetch(Count offset, Count bytes, int thread) {
  std::vector<char>& buffer = buffers_[thread];
  if (std::ssize(buffer) < bytes) buffer.resize(bytes);
  for (Count done = 0; done < bytes;) {
    const Count count = pread(descriptor_, buffer.data() + done, bytes - done, offset + done);
    if (count <= 0) return nullptr;
    done += count;
  }
  return buffer.data();
}

std::optional<Count> PetscArrays::select_rows(Count first_row, Count end_row) {
  constexpr Count kRunRows = Count{1} << 16U;  // A run fits the second-level cache.
  const int width = header_.petsc.index_bytes;
  rows_ = end_row - first_row;
  offsets_ = UntouchedArray<Index>(rows_ + 1);
  offsets_[0] = 0;
  std::atomic<bool> is_sound = true;
  std::atomic<Count> entries = 0;
  in_parallel(uploader_.threads(), ceil_div(rows_, kRunRows), [&](Count run, int thread) {
    const Count first = run * kRunRows;
    const Count count = std::min(kRunRows, rows_ - first);
    Index* lengths = &offsets_[first + 1];
    const Count offset = header_.data_offset + (first_row + first) * width;
    if (decode_indices(fetch(offset, count * width, thread), width, count,
                       std::numeric_limits<Index>::max(), lengths)) {
      entries += std::accumulate(lengths, lengths + count, Count{0});
    } else {
      is_sound = false;
    }
  });
  entries_ = entries;
  return is_sound ? std::optional(entries_) : std::nullopt;
}

bool PetscArrays::read_columns(Count entries_before, Buffer<Count>& columns) {
  const int width = header_.petsc.index_bytes;
  const Count start = petsc_columns_offset(header_) + entries_before * width;
  std::atomic<bool> is_sound = true;
  uploader_.upload(columns, [&](Count first, Count count, Count* out, int thread) {
    if (!is_sound) return;
    // The index before the run is read too, since a row may straddle two runs. The file always has
    // a number there, if only a row's length.
    const char* bytes = fetch(start + (first - 1) * width, (count + 1) * width, thread);
    if (bytes == nullptr || !decode_indices(bytes + width, width, count, header_.columns, out)) {
      is_sound = false;
      return;
    }
    Count before = 0;
    decode_indices(bytes, width, 1, header_.columns, &before);
    // The rows ascend if the columns fail to rise only where a row starts.
    const auto falls_at = [&](Count i) { return out[i] <= (i > 0 ? out[i - 1] : before) ? 1 : 0; };
    Count falls = 0;
    for (Count i = 0; i < count; ++i) falls += falls_at(i);
    const Index* row = std::lower_bound(&offsets_[0], &offsets_[rows_], first);
    for (; *row < first + count; ++row) falls -= row[1] > row[0] ? falls_at(*row - first) : 0;
    if (falls != 0) is_sound = false;
  });
  return is_sound;
}

template <class T>
bool PetscArrays::read_values(Count first, Buffer<T>& values) {
  if (header_.field == Field::complex && !kIsComplex<T>) return false;
  const bool is_complex = kIsComplex<T> && header_.field == Field::complex;
  const int width = header_.petsc.scalar_bytes;
  const auto decode =
      width == (is_complex ? 8 : 4) ? decode_values<float, T> : decode_values<double, T>;
  const double limit = header_.must_fit_single ? std::numeric_limits<float>::max()
                                               : std::numeric_limits<double>::max();
  const Count start = petsc_values_offset(header_) + first * width;
  std::atomic<bool> is_sound = true;
  uploader_.upload(values, [&](Count at, Count count, T* out, int thread) {
    const char* bytes = is_sound ? fetch(start + at * width, count * width, thread) : nullptr;
    if (bytes == nullptr || !decode(bytes, count, is_complex, limit, out)) is_sound = false;
  });
  return is_sound;
}

template <class T>
std::optional<GlobalRows<T>> PetscArrays::read_rows(Count entries_before) {
  Device& device = uploader_.device();
  const Index entries = to_index(entries_, "entries");
  std::partial_sum(offsets_.data(), offsets_.data() + rows_ + 1, offsets_.data());
  GlobalRows<T> rows{{device, rows_ + 1}, {device, entries}, {device, entries}, {}};
  if (!read_columns(entries_before, rows.columns) || !read_values(entries_before, rows.values))
    return {};
  uploader_.upload(rows.offsets, [&](Count first, Count count, Index* out, int /*thread*/) {
    std::copy_n(&offsets_[first], count, out);
  });
  return rows;
}

#define STRAKE_INSTANTIATE(T)                                \
  template bool PetscArrays::read_values(Count, Buffer<T>&); \
  template std::optional<GlobalRows<T>> PetscArrays::read_rows(Count);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
