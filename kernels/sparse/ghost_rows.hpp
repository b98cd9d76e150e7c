// Kernels that pack the rows which other ranks hold as ghost rows.
#pragma once

#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

struct MeasureSentRows {
  const Index* offsets;
  const Index* rows;
  Index* lengths;

  STRAKE_HD void operator()(Count i) const { lengths[i] = offsets[rows[i] + 1] - offsets[rows[i]]; }
};

struct ShiftOffsets {
  const Index* offsets;
  Index shift;
  Index* shifted;

  STRAKE_HD void operator()(Count i) const { shifted[i] = offsets[i] + shift; }
};

/// The rows that a rank sends, and where the entries of each start in the send buffer.
struct SentRows {
  const Index* rows;
  const Index* offsets;
};

/// Packs the global column numbers.
struct PackRowColumns {
  SentRows sent;
  CsrPattern pattern;
  Numbering numbering;
  Count* columns;

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    const Index* source = pattern.columns + pattern.offsets[sent.rows[i]];
    for (Index k = group.lane(); k < sent.offsets[i + 1] - sent.offsets[i]; k += group.lanes())
      columns[sent.offsets[i] + k] = numbering.global(source[k]);
  }
};

template <class W>
struct PackRowValues {
  SentRows sent;
  const Index* offsets;
  int block_size;
  const W* values;
  W* packed;

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    const Index source = offsets[sent.rows[i]] * block_size;
    const Index first = sent.offsets[i] * block_size;
    for (Index k = group.lane(); k < sent.offsets[i + 1] * block_size - first; k += group.lanes())
      packed[first + k] = values[source + k];
  }
};

}  // namespace strake::detail
