#pragma once

#include <span>
#include <vector>

#include "core/formats/csr.hpp"

namespace strake::detail {

/// A CSR pattern in host memory, for the few algorithms that are inherently sequential.
struct HostPattern {
  std::vector<Index> offsets{0};
  std::vector<Index> columns;

  HostPattern() = default;
  HostPattern(Device& device, const CsrPattern& pattern, Index entries)
      : offsets(pattern.rows + 1), columns(entries) {
    device.transfer(offsets.data(), pattern.offsets, offsets.size() * sizeof(Index));
    device.transfer(columns.data(), pattern.columns, columns.size() * sizeof(Index));
  }

  [[nodiscard]] Index rows() const { return static_cast<Index>(offsets.size() - 1); }
  [[nodiscard]] Index entries() const { return static_cast<Index>(columns.size()); }
  [[nodiscard]] std::span<const Index> row(Index i) const {
    return {columns.data() + offsets[i], columns.data() + offsets[i + 1]};
  }
};

template <class T>
struct HostCsr : HostPattern {
  std::vector<T> values;

  HostCsr() = default;
  HostCsr(Device& device, const CsrView<T>& csr)
      : HostPattern(device, csr.pattern(), csr.entries), values(csr.entries) {
    device.transfer(values.data(), csr.values, values.size() * sizeof(T));
  }

  void append(Index column, T value) {
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(entries()); }

  /// Calls visit(column, value) for each entry of the row.
  template <class Visit>
  void each_entry(Index i, Visit visit) const {
    for (Index e = offsets[i]; e < offsets[i + 1]; ++e) visit(columns[e], values[e]);
  }
};

/// A stable counting sort of entries by row. list(add) is called twice, and must call add(row,
/// column, value) for each entry.
template <class T, class List>
HostCsr<T> bucket_entries(Index rows, List list) {
  HostCsr<T> csr;
  csr.offsets.assign(rows + 2, 0);
  list([&](Index row, Index /*column*/, T /*value*/) { ++csr.offsets[row + 2]; });
  for (Index row = 0; row < rows; ++row) csr.offsets[row + 2] += csr.offsets[row + 1];
  csr.columns.resize(csr.offsets.back());
  csr.values.resize(csr.offsets.back());
  list([&](Index row, Index column, T value) {
    const Index place = csr.offsets[row + 1]++;
    csr.columns[place] = column;
    csr.values[place] = value;
  });
  csr.offsets.pop_back();
  return csr;
}

}  // namespace strake::detail
