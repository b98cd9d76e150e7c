#include "dist/matrix/sorted_product.hpp"

#include <cmath>
#include <limits>

#include "core/formats/balanced.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/searching.hpp"

namespace strake::detail {
namespace {

/// Whether some row of a factor is far longer than the mean. It reads only the offsets, so that
/// the products of a mesh do not pay for a count of their terms.
bool has_outlying_rows(Device& device, const NodeLayout& left, const NodeLayout& right) {
  const auto limit = [](const NodeLayout& factor) {
    // The rows of high-order elements and of large aggregates reach about four times the mean.
    constexpr Count kOverMean = 16;
    // A matrix with many empty rows has a low mean, but one table holds several rows this short.
    constexpr Count kShortest = kMostListedColumns / 4;
    return std::max(kOverMean * factor.mean_length(), kShortest);
  };
  return reduce_to_host(device, std::max(left.rows, right.rows),
                        CountOutlyingRows{left, right, limit(left), limit(right)})[0] > 0;
}

template <class V>
Buffer<V> gathered(Device& device, const Buffer<Index>& origins, const Buffer<V>& values) {
  Buffer<V> result(device, values.size());
  for_each(device, result.size(), Gather<V>{origins.data(), values.data(), result.data()});
  return result;
}

}  // namespace

template <class W>
struct SortedProduct::Terms {
  Buffer<Index> rows;
  Buffer<Index> columns;
  Buffer<W> values;

  [[nodiscard]] TermRuns runs() const {
    return {rows.data(), columns.data(), static_cast<Index>(rows.size())};
  }
};

std::optional<SortedProduct> SortedProduct::if_faster(Device& device, const NodeLayout& left,
                                                      const NodeLayout& right,
                                                      const Index* wanted) {
  if (left.block_size() * right.block_size() > 1 || left.entries == 0 ||
      !has_outlying_rows(device, left, right))
    return {};
  std::optional<SortedProduct> sorted = of(device, left, right, wanted);
  if (!sorted) return {};
  // A hash table holds about a mean row, so a row of h terms takes h / window passes over them.
  // A few lanes wait for memory at each term, for some 50 ns in the two phases together, whereas
  // a whole GPU sorts and adds a term in some 0.4 ns.
  constexpr double kPassOverSort = 128;
  const Index terms = sorted->batches_.back().term;
  const Count window = std::min<Count>(ceil_div(terms, left.rows), kMostListedColumns);
  const auto even =
      static_cast<Index>(std::sqrt(static_cast<double>(terms * window) / kPassOverSort));
  const Offsets<> rows{sorted->row_starts_.data(), left.rows, terms};
  if (rows_longer_than(device, rows, std::max(even, kMostListedColumns)).rows == 0) return {};
  return sorted;
}

std::optional<SortedProduct> SortedProduct::of(Device& device, const NodeLayout& left,
                                               const NodeLayout& right, const Index* wanted,
                                               Count batch_terms) {
  SortedProduct sorted(device, left, right);
  sorted.entry_rows_ = {device, left.entries};
  Buffer<Index>& starts = sorted.entry_starts_;
  starts = {device, Count{left.entries} + 1};
  for_each_entry(device, left.lines(),
                 CountTerms{left, right, wanted, sorted.entry_rows_.data(), starts.data()});
  const Count terms = sum_counts(device, starts);
  if (terms >= std::numeric_limits<Index>::max()) return {};
  scan_counts(device, starts);

  sorted.row_starts_ = {device, left.rows + 1};
  for_each(device, left.rows + 1,
           Gather<Index>{left.offsets, starts.data(), sorted.row_starts_.data()});
  Buffer<BatchStart> batches(device, ceil_div(terms, batch_terms) + 1);
  for_each(device, batches.size(),
           FindBatches{left, sorted.row_starts_.data(), batch_terms, batches.data()});
  sorted.batches_ = batches.to_host();
  // A row with more terms than a batch leaves empty batches behind it.
  const auto empty = std::ranges::unique(sorted.batches_, {}, &BatchStart::term);
  sorted.batches_.erase(empty.begin(), empty.end());
  return sorted;
}

template <class W>
auto SortedProduct::sorted_terms(std::size_t batch, Index column_count, const W* left,
                                 JoinedValues<W> right) const -> Terms<W> {
  Device& device = *device_;
  const BatchStart first = batches_[batch];
  const BatchStart end = batches_[batch + 1];
  const Index size = end.term - first.term;
  Terms<W> terms{{device, size}, {device, size}, {device, left != nullptr ? size : 0}};
  for_each_entry(
      device, Offsets<>{entry_starts_.data() + first.entry, end.entry - first.entry, size},
      ExpandTerms<W>{left_, right_, entry_rows_.data(), entry_starts_.data(), first, left, right,
                     terms.rows.data(), terms.columns.data(), terms.values.data()});
  const Buffer<Index> origins = sort_keys(device, terms.columns, column_count);
  terms.rows = gathered(device, origins, terms.rows);
  terms.values = gathered(device, origins, terms.values);
  return terms;
}

std::optional<ListedColumns> SortedProduct::columns(Runtime& runtime, Index column_count,
                                                    Count most_entries) const {
  Device& device = *device_;
  std::vector<Terms<double>> found;
  Count entries = 0;
  for (std::size_t batch = 0; batch + 1 < batches_.size() && entries <= most_entries; ++batch) {
    const Terms<double> terms = sorted_terms<double>(batch, column_count, nullptr, {});
    const TermRuns runs = terms.runs();
    Buffer<Index> places(device, runs.size + 1);
    for_each(device, runs.size, MarkTermRuns{runs, places.data()});
    const Index count = counts_to_offsets(device, places);
    Terms<double> kept{{device, count}, {device, count}, {}};
    for_each(device, runs.size,
             KeepTermRuns{runs, places.data(), kept.rows.data(), kept.columns.data()});
    found.push_back(std::move(kept));
    entries += count;
  }
  const Count total = runtime.comm().sum(entries);
  if (total > most_entries) return {};

  // The entries are in the order of columns, so a stable sort by row makes each row ascend.
  ListedColumns listed{{device, left_.rows + 1}, {device, entries}, total};
  Buffer<Index> rows(device, entries);
  Index placed = 0;
  for (Terms<double>& batch : found) {
    const Buffer<Index> origins = sort_keys(device, batch.rows, left_.rows);
    for_each(device, origins.size(),
             Gather<Index>{origins.data(), batch.columns.data(), listed.columns.data() + placed});
    device.copy(rows.data() + placed, batch.rows.data(), batch.rows.bytes(), Stream::main);
    placed += static_cast<Index>(origins.size());
    batch = {};
  }
  for_each(device, listed.offsets.size(),
           FindStarts<Index>{rows.data(), placed, 1, listed.offsets.data()});
  return listed;
}

template <class W>
void SortedProduct::multiply(const W* left, JoinedValues<W> right, const CsrPattern& product,
                             Index column_count, W* values) const {
  for (std::size_t batch = 0; batch + 1 < batches_.size(); ++batch) {
    const Terms<W> terms = sorted_terms(batch, column_count, left, right);
    for_each(*device_, terms.rows.size(),
             SumTermRuns<W>{terms.runs(), terms.values.data(), product, values});
  }
}

#define STRAKE_INSTANTIATE(W)                                                                    \
  template void SortedProduct::multiply(const W*, JoinedValues<W>, const CsrPattern&, Index, W*) \
      const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
