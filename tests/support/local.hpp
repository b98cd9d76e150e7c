// Converts between reference matrices and one rank's arrays in device memory.
#pragma once

#include "tests/support/convert.hpp"

namespace strake::test {

/// Every preset, and also parameters that divide few matrix sizes, to exercise the padding.
inline std::vector<std::string> test_formats() {
  return {"csr",       "csc",           "coo",        "dense", "csrcoo",        "csrd",
          "csrlist",   "ell",           "ellpackt",   "elld",  "ellrt",         "ellrt:3",
          "sellp",     "sellp:8:8",     "sellp:3:2",  "bcsr",  "bcsr:3:col",    "bcsr:1",
          "gebsr:2x3", "gebsr:5x1:col", "gebsr:33x2", "gebsc", "gebsc:2x3:col", "gebsc:7x4"};
}

inline bool loses_zeros(const std::string& format) {
  return format == "dense" || format.starts_with("bcsr") || format.starts_with("gebs");
}

inline Reference without_zeros(Reference a) {
  for (auto& row : a.rows)
    std::erase_if(row, [](const auto& entry) { return entry.second == Exact(0); });
  return a;
}

/// A random matrix with empty rows and explicitly stored zeros.
inline Reference awkward(Random& random, Count rows, Count columns) {
  Reference a = columns > 0 ? random.sparse(rows, columns, static_cast<int>(1 + random.below(9)),
                                            1 + random.below(columns))
                            : Reference(rows, 0);
  for (auto& row : a.rows) {
    for (auto& [column, value] : row) value = random.below(8) == 0 ? 0 : value;
  }
  return a;
}

/// Arrays that a test fills on the host. Uploaded copies them to the device.
template <class T>
struct OwnArrays {
  std::string format;
  Count rows;
  Count cols;
  std::vector<Index> offsets;
  std::vector<Index> row_indices;
  std::vector<Index> column_indices;
  std::vector<T> values;
  int base = 0;
  Count width = 0;
};

/// Each array is allocated at its exact size, so that a sanitizer sees any read past it.
template <class T>
class Uploaded {
 public:
  explicit Uploaded(const OwnArrays<T>& own)
      : offsets_(Buffer<Index>::from_host(device(), own.offsets)),
        row_indices_(Buffer<Index>::from_host(device(), own.row_indices)),
        column_indices_(Buffer<Index>::from_host(device(), own.column_indices)),
        values_(Buffer<T>::from_host(device(), own.values)),
        arrays_{own.format,
                Memory::device,
                own.rows,
                own.cols,
                std::max(row_indices_.size(), column_indices_.size()),
                own.width,
                own.base,
                offsets_.data(),
                row_indices_.data(),
                column_indices_.data(),
                nullptr,
                nullptr,
                values_.data()} {}

  [[nodiscard]] const SparseArrays<T>& arrays() const { return arrays_; }

 private:
  Buffer<Index> offsets_;
  Buffer<Index> row_indices_;
  Buffer<Index> column_indices_;
  Buffer<T> values_;
  SparseArrays<T> arrays_;
};

template <class T>
OwnArrays<T> csr_of(const Reference& a) {
  const Rows<T, Index> rows(a, 0, a.size());
  return {"csr", a.size(), a.cols, rows.offsets, {}, rows.columns, rows.values};
}

template <class T>
LocalMatrix<T> local_matrix(const Reference& a) {
  return LocalMatrix<T>(context(), Uploaded<T>(csr_of<T>(a)).arrays()).transfer(Memory::device);
}

template <class T>
Reference reference_of(const LocalMatrix<T>& matrix) {
  const LocalMatrix<T> host = matrix.convert("csr").transfer(Memory::host);
  const SparseArrays<T> csr = host.arrays();
  Reference a(csr.rows, csr.cols);
  for (Count i = 0; i < csr.rows; ++i) {
    for (Index e = csr.offsets[i]; e < csr.offsets[i + 1]; ++e) {
      EXPECT_TRUE(e == csr.offsets[i] || csr.column_indices[e - 1] < csr.column_indices[e]);
      a.at(i, csr.column_indices[e]) = exact(csr.values[e]);
    }
  }
  return a;
}

/// Collective.
template <class T>
Reference reference_of(const Matrix<T>& matrix) {
  const Reference own = reference_of(LocalMatrix<T>(matrix));
  std::vector<Entry<Exact>> entries;
  for (Count i = 0; i < own.size(); ++i) {
    for (const auto& [j, value] : own.rows[i])
      entries.push_back({matrix.first_row() + i, j, value});
  }
  Reference a(matrix.rows(), matrix.cols());
  for (const auto& [i, j, value] : comm().concatenate(entries)) a.at(i, j) = value;
  return a;
}

}  // namespace strake::test
