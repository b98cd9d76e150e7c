// A stable sort of the entries in two passes, each of which runs in parallel and within the cache.
// The rows are cut into bands, and the entries into blocks. First each block is grouped by band.
// Then each band gathers its slices of all blocks, sorts and sums them, and writes the result back
// over those slices. The host thus never holds a second copy of the matrix.
#include "core/formats/assembly.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "core/formats/threaded_assembly.hpp"
#include "core/host_threads.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// A block or a typical band takes one or two megabytes, as a second-level cache does.
constexpr std::size_t kBlockEntries = std::size_t{1} << 16U;
constexpr Count kBandEntries = Count{1} << 15U;
/// More bands would cut a block of scattered rows into slices of under 64 entries.
constexpr Count kMostBands = 1024;

template <class T>
using Entries = std::span<Entry<T>>;

/// Sorts a row by column. The sort is stable, so duplicates are summed in the order given. It
/// overwrites the entries' rows.
template <class T>
void sort_row(Entries<T> row) {
  const auto column_of = [](const Entry<T>& entry) { return unmirrored(entry.column); };
  if (std::ranges::is_sorted(row, {}, column_of)) return;
  Count position = 0;
  for (Entry<T>& entry : row) entry.row = position++;
  std::sort(row.begin(), row.end(), [&](const Entry<T>& a, const Entry<T>& b) {
    return column_of(a) != column_of(b) ? column_of(a) < column_of(b) : a.row < b.row;
  });
}

/// Writes the sums of a sorted row's duplicates to `out`, which may overlap the row from below.
/// Returns their number.
template <class T>
Index sum_duplicates(Entries<T> entries, Count row, bool keeps_non_finite, Entry<T>* out) {
  Index kept = 0;
  for (std::size_t e = 0; e < entries.size();) {
    const Count marked = entries[e].column;
    const Count column = unmirrored(marked);
    T sum = entries[e].value;
    for (++e; e < entries.size() && unmirrored(entries[e].column) == column; ++e) {
      if (entries[e].column != marked) {
        fail(ErrorCode::invalid_input,
             "the header says that one triangle mirrors the other, but both ({0}, {1}) and "
             "({1}, {0}) are stored; if the file holds the whole matrix, declare it general",
             row + 1, column + 1);
      }
      sum += entries[e].value;
    }
    if (!is_finite(sum) && !keeps_non_finite) {
      fail(ErrorCode::invalid_input, "row {} has a NaN or an infinity in column {}", row + 1,
           column + 1);
    }
    out[kept++] = {row, column, sum};
  }
  return kept;
}

template <class T>
class Assembly {
 public:
  Assembly(EntryPieces<T>& pieces, Count first_row, Index rows, int threads)
      : first_row_(first_row), rows_(rows), threads_(threads), scratch_(threads) {
    Count total = 0;
    for (auto& piece : pieces) {
      total += std::ssize(piece);
      for (std::size_t e = 0; e < piece.size(); e += kBlockEntries)
        blocks_.push_back({{&piece[e], std::min(kBlockEntries, piece.size() - e)}, {}});
    }
    const Count wanted =
        std::clamp<Count>(to_index(total, "entries") / kBandEntries, 1, kMostBands);
    shift_ = std::countr_zero(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(rows_, wanted))));
    // The offset that closes the last row belongs to a band too.
    bands_.resize((rows_ >> shift_) + 1);
    band_offsets_.resize(bands_.size() + 1);
    row_offsets_ = UntouchedArray<Index>(rows_ + 1);
  }

  void sort_and_sum(bool keeps_non_finite) {
    in_parallel(threads_, std::ssize(blocks_),
                [&](Count block, int thread) { group_by_band(blocks_[block], scratch_[thread]); });
    in_parallel(threads_, std::ssize(bands_), [&](Count band, int thread) {
      band_offsets_[band + 1] = assemble_band(band, keeps_non_finite, scratch_[thread]);
    });
    std::partial_sum(band_offsets_.begin(), band_offsets_.end(), band_offsets_.begin());
    scratch_.clear();
  }

  GlobalRows<T> upload(Uploader& uploader) const {
    Device& device = uploader.device();
    const Index entries = band_offsets_.back();
    GlobalRows<T> rows{{device, rows_ + 1}, {device, entries}, {device, entries}, {}};
    uploader.upload(rows.offsets, [&](Count first, Count count, Index* out, int /*thread*/) {
      for (Count row = first; row < first + count; ++row)
        *out++ = band_offsets_[row >> shift_] + row_offsets_[row];
    });
    uploader.upload(rows.columns, [&](Count first, Count count, Count* out, int /*thread*/) {
      visit_sorted(first, count, [&](const Entry<T>& entry) { *out++ = unmirrored(entry.column); });
    });
    uploader.upload(rows.values, [&](Count first, Count count, T* out, int /*thread*/) {
      visit_sorted(first, count, [&](const Entry<T>& entry) { *out++ = entry.value; });
    });
    return rows;
  }

 private:
  struct Block {
    Entries<T> entries;
    std::vector<Index> band_ends;
  };
  using Scratch = std::vector<Entry<T>>;

  void group_by_band(Block& block, Scratch& scratch) const {
    const auto band_of = [first = first_row_, shift = shift_](const Entry<T>& entry) {
      return (entry.row - first) >> shift;
    };
    std::vector<Index>& cursors = block.band_ends;
    cursors.resize(bands_.size());
    for (const Entry<T>& entry : block.entries) ++cursors[band_of(entry)];
    if (std::ranges::is_sorted(block.entries, {}, band_of)) {
      std::partial_sum(cursors.begin(), cursors.end(), cursors.begin());
      return;
    }
    std::exclusive_scan(cursors.begin(), cursors.end(), cursors.begin(), 0);
    scratch.assign(block.entries.begin(), block.entries.end());
    for (const Entry<T>& entry : scratch) block.entries[cursors[band_of(entry)]++] = entry;
  }

  /// Sets the offsets of the band's rows, and returns its number of distinct entries.
  Index assemble_band(Count band, bool keeps_non_finite, Scratch& scratch) {
    std::vector<Entries<T>>& slices = bands_[band];
    for (const Block& block : blocks_) {
      const Index begin = band == 0 ? 0 : block.band_ends[band - 1];
      if (block.band_ends[band] > begin)
        slices.push_back(block.entries.subspan(begin, block.band_ends[band] - begin));
    }
    const Count first = first_row_ + (band << shift_);
    const std::span<Index> cursors(&row_offsets_[band << shift_],
                                   std::min(Count{1} << shift_, rows_ + 1 - (band << shift_)));
    std::ranges::fill(cursors, 0);
    Index entries = 0;
    bool is_assembled = true;
    std::pair<Count, Count> previous(-1, -1);
    for (const Entries<T> slice : slices) {
      entries += static_cast<Index>(slice.size());
      for (const Entry<T>& entry : slice) {
        ++cursors[entry.row - first];
        const std::pair position(entry.row, unmirrored(entry.column));
        is_assembled = is_assembled && previous < position && is_finite(entry.value);
        previous = position;
      }
    }
    std::exclusive_scan(cursors.begin(), cursors.end(), cursors.begin(), 0);
    if (is_assembled) return entries;

    // A counting sort by row leaves each cursor at the end of its row.
    if (std::ssize(scratch) < entries) scratch.resize(entries);
    for (const Entries<T> slice : slices) {
      for (const Entry<T>& entry : slice) scratch[cursors[entry.row - first]++] = entry;
    }
    Index kept = 0;
    Index begin = 0;
    for (Count r = 0; r < std::ssize(cursors); ++r) {
      const Index end = std::exchange(cursors[r], kept);
      const Entries<T> row(scratch.data() + begin, scratch.data() + end);
      sort_row(row);
      kept += sum_duplicates(row, first + r, keeps_non_finite, scratch.data() + kept);
      begin = end;
    }
    std::size_t written = 0;
    for (Entries<T>& slice : slices) {
      slice = slice.first(std::min(slice.size(), kept - written));
      std::copy_n(scratch.data() + written, slice.size(), slice.begin());
      written += slice.size();
    }
    return kept;
  }

  /// Visits the entries [first, first + count) of the result.
  template <class Visit>
  void visit_sorted(Count first, Count count, const Visit& visit) const {
    const Count end = first + count;
    auto band = std::ranges::upper_bound(band_offsets_, first) - band_offsets_.begin() - 1;
    for (; band_offsets_[band] < end; ++band) {
      Count at = band_offsets_[band];
      for (const Entries<T> slice : bands_[band]) {
        const Count stop = std::min<Count>(std::ssize(slice), end - at);
        for (Count e = std::max<Count>(first - at, 0); e < stop; ++e) visit(slice[e]);
        at += std::ssize(slice);
      }
    }
  }

  Count first_row_;
  Count rows_;
  int threads_;
  int shift_ = 0;                 ///< A band has 2^shift rows.
  std::vector<Scratch> scratch_;  ///< For each thread.
  std::vector<Block> blocks_;
  std::vector<std::vector<Entries<T>>> bands_;  ///< Each band's slices, in the order given.
  std::vector<Index> band_offsets_;
  UntouchedArray<Index> row_offsets_;  ///< From the start of the row's band.
};

}  // namespace

template <class T>
GlobalRows<T> assemble_rows(Uploader& uploader, EntryPieces<T> pieces, Count first_row, Index rows,
                            bool keeps_non_finite) {
  Assembly<T> assembly(pieces, first_row, rows, uploader.threads());
  assembly.sort_and_sum(keeps_non_finite);
  GlobalRows<T> assembled = assembly.upload(uploader);
  // Returning the pages to the system takes long enough to share out.
  in_parallel(uploader.threads(), std::ssize(pieces),
              [&](Count piece, int /*thread*/) { pieces[piece] = std::vector<Entry<T>>(); });
  return assembled;
}

template <class T>
GlobalRows<T> assemble_rows(Device& device, EntryPieces<T> pieces, Count first_row, Index rows,
                            bool keeps_non_finite) {
  Uploader uploader(device, threads_of(device));
  return assemble_rows(uploader, std::move(pieces), first_row, rows, keeps_non_finite);
}

#define STRAKE_INSTANTIATE(T)                                                          \
  template GlobalRows<T> assemble_rows(Uploader&, EntryPieces<T>, Count, Index, bool); \
  template GlobalRows<T> assemble_rows(Device&, EntryPieces<T>, Count, Index, bool);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
