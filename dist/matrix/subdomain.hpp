// The subdomain of a rank in an overlapping Schwarz method: the square matrix A(Ω, Ω). With no
// overlap, Ω is the rank's own rows. Each layer of overlap adds the columns of the rows in Ω.
#pragma once

#include <optional>
#include <vector>

#include "dist/matrix/ghost_rows.hpp"
#include "dist/matrix/node_rows.hpp"
#include "kernels/preconditioners/overlap.hpp"

namespace strake::detail {

/// Its rows and columns keep their global order. With no ghosts it is the local block of A, and
/// copies nothing. A is square, and must outlive it.
template <class T>
class Subdomain {
 public:
  /// Collective.
  Subdomain(const DistMatrix<T>& a, int overlap);
  /// Collective. Ω is the own rows and `ghosts`, which are global and ascending.
  Subdomain(const DistMatrix<T>& a, const std::vector<Count>& ghosts);

  /// Collective. Takes up the new values of A in place, with no symbolic work.
  void update();

  [[nodiscard]] CsrView<T> matrix() const {
    return ghosts_.empty() ? a_.split.local.view() : extended_.view();
  }
  [[nodiscard]] SubdomainLayout extent() const { return extent_; }
  /// Brings the elements of a vector that belong to the ghost rows.
  [[nodiscard]] const Halo& halo() const { return halo_; }
  [[nodiscard]] Count global_row(Index row) const;

 private:
  /// What update() needs if any rank may have ghost rows.
  struct Overlap {
    NodeRows<T> own_rows;
    GhostRows all_rows;
  };

  [[nodiscard]] GhostRows add_layers(const NodePattern& own_rows, int overlap);
  void adopt(NodeRows<T> own_rows, GhostRows all_rows);
  void find_pattern(const GhostRows& rows);

  const DistMatrix<T>& a_;
  Halo halo_;
  std::vector<Count> ghosts_;  ///< A host copy of the halo's.
  SubdomainLayout extent_;
  std::optional<Overlap> overlap_;
  Csr<T> extended_;
  Buffer<Index> origins_;  ///< The entry of `all_rows` for each entry of `extended_`.
};

}  // namespace strake::detail
