// Kernels for the formats that store a row index with each entry, and for changing the index base.
#pragma once

#include "kernels/formats/layouts.hpp"

namespace strake::detail {

struct ExpandRows {
  const Index* offsets;
  Index* row_indices;
  Index* links;  ///< May be null.

  STRAKE_HD void operator()(Index row, Index entry) const {
    row_indices[entry] = row;
    if (links != nullptr) links[entry] = entry + 1 < offsets[row + 1] ? entry + 1 : kPadding;
  }
};

struct FillHeads {
  const Index* offsets;
  Index* heads;

  STRAKE_HD void operator()(Count row) const {
    heads[row] = offsets[row] < offsets[row + 1] ? offsets[row] : kPadding;
  }
};

/// Sets one entry of a matrix whose rows are linked lists. A new entry takes the slot `spare`.
/// Indices count from `base`.
template <class T>
struct InsertIntoList {
  Index* heads;
  Index* links;
  Index* row_indices;
  Index* columns;
  T* values;
  int base;
  Index row;
  Index column;
  T value;
  Index spare;

  STRAKE_HD void operator()(Count /*only*/) const {
    Index* link = heads + (row - base);
    while (*link != kPadding && columns[*link - base] < column) link = links + (*link - base);
    if (*link == kPadding || columns[*link - base] != column) {
      links[spare] = *link;
      row_indices[spare] = row;
      columns[spare] = column;
      *link = spare + base;
    }
    values[*link - base] = value;
  }
};

struct CountFromOne {
  Index* indices;

  STRAKE_HD void operator()(Count i) const { indices[i] += indices[i] != kPadding ? 1 : 0; }
};

}  // namespace strake::detail
