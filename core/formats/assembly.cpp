#include "core/formats/assembly.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/huge_pages.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

template <class T>
struct HostRows {
  Count first_row;
  std::vector<Index> offsets;
  std::vector<Count> columns;
  std::vector<T> values;
};

template <class V>
std::vector<V> on_huge_pages(Index size) {
  std::vector<V> values;
  values.reserve(size);
  prefer_huge_pages(values.data(), size * sizeof(V));
  values.resize(size);
  return values;
}

/// Sorts a row by column. The sort is stable, so duplicates are summed in the order given.
template <class T>
void sort_row(HostRows<T>& rows, Index begin, Index end, std::vector<Entry<T>>& scratch) {
  const auto by_column = [](Count a, Count b) { return unmirrored(a) < unmirrored(b); };
  if (std::is_sorted(rows.columns.begin() + begin, rows.columns.begin() + end, by_column)) return;
  scratch.clear();
  for (Index e = begin; e < end; ++e) scratch.push_back({e, rows.columns[e], rows.values[e]});
  std::sort(scratch.begin(), scratch.end(), [](const Entry<T>& a, const Entry<T>& b) {
    return std::pair(unmirrored(a.column), a.row) < std::pair(unmirrored(b.column), b.row);
  });
  for (Index e = begin; e < end; ++e) {
    rows.columns[e] = scratch[e - begin].column;
    rows.values[e] = scratch[e - begin].value;
  }
}

/// Sorts each row, sums its duplicates and closes the gaps.
template <class T>
void sort_and_sum_duplicates(HostRows<T>& rows, bool keeps_non_finite) {
  std::vector<Entry<T>> scratch;
  Index kept = 0;
  for (std::size_t r = 0; r + 1 < rows.offsets.size(); ++r) {
    const Count row = rows.first_row + static_cast<Count>(r);
    Index e = std::exchange(rows.offsets[r], kept);
    const Index end = rows.offsets[r + 1];
    sort_row(rows, e, end, scratch);
    while (e < end) {
      const Count marked = rows.columns[e];
      const Count column = unmirrored(marked);
      T sum = rows.values[e];
      for (++e; e < end && unmirrored(rows.columns[e]) == column; ++e) {
        if (rows.columns[e] != marked) {
          fail(ErrorCode::invalid_input,
               "the header says that one triangle mirrors the other, but both ({0}, {1}) and "
               "({1}, {0}) are stored; if the file holds the whole matrix, declare it general",
               row + 1, column + 1);
        }
        sum += rows.values[e];
      }
      if (!is_finite(sum) && !keeps_non_finite) {
        fail(ErrorCode::invalid_input, "row {} has a NaN or an infinity in column {}", row + 1,
             column + 1);
      }
      rows.columns[kept] = column;
      rows.values[kept++] = sum;
    }
  }
  rows.offsets.back() = kept;
  rows.columns.resize(kept);
  rows.values.resize(kept);
}

/// Frees each host array as soon as the device has it.
template <class V>
Buffer<V> move_to_device(Device& device, std::vector<V>& values) {
  return Buffer<V>::from_host(device, std::exchange(values, {}));
}

}  // namespace

template <class T>
GlobalRows<T> assemble_rows(Device& device, EntryPieces<T> pieces, Count first_row, Index rows,
                            bool keeps_non_finite) {
  Count total = 0;
  for (const auto& piece : pieces) total += static_cast<Count>(piece.size());
  const Index entries = to_index(total, "entries");

  // This is a counting sort by row. The counts are stored two positions up, so offsets[r + 1]
  // serves as row r's insertion cursor and ends up as the start of row r + 1.
  HostRows<T> host{first_row, std::vector<Index>(rows + 2), on_huge_pages<Count>(entries),
                   on_huge_pages<T>(entries)};
  for (const auto& piece : pieces) {
    for (const Entry<T>& entry : piece) ++host.offsets[entry.row - first_row + 2];
  }
  std::partial_sum(host.offsets.begin(), host.offsets.end(), host.offsets.begin());
  for (auto& piece : pieces) {
    for (const Entry<T>& entry : std::exchange(piece, {})) {
      const Index place = host.offsets[entry.row - first_row + 1]++;
      host.columns[place] = entry.column;
      host.values[place] = entry.value;
    }
  }
  host.offsets.pop_back();
  sort_and_sum_duplicates(host, keeps_non_finite);
  return {move_to_device(device, host.offsets),
          move_to_device(device, host.columns),
          move_to_device(device, host.values),
          {}};
}

#define STRAKE_INSTANTIATE(T) \
  template GlobalRows<T> assemble_rows(Device&, EntryPieces<T>, Count, Index, bool);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
