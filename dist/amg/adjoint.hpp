#pragma once

#include "dist/amg/borrowed_rows.hpp"

namespace strake::detail {

/// The adjoint of a distributed matrix, whose pattern must outlive it. All calls are collective.
class Adjoint {
 public:
  explicit Adjoint(const NodePattern& source);

  [[nodiscard]] const NodePattern& pattern() const { return pattern_; }

  template <class W>
  [[nodiscard]] Buffer<W> values(const W* source) const;

 private:
  Adjoint(const NodePattern& source, Halo columns);
  NodePattern sort_entries(const NodePattern& source, Halo columns);

  BorrowedRows source_;
  Buffer<Index> origins_;
  NodePattern pattern_;
};

}  // namespace strake::detail
