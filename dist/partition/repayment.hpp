// Whether a new partition will repay its cost. Everything is counted in bytes that cross the
// network, since the halo and the move share its bandwidth. The device's work is converted at the
// 50 GB/s of one InfiniBand link. The counts are those of CG with multigrid; see docs/scaling.md.
#pragma once

#include <algorithm>
#include <cmath>

namespace strake::detail {

/// The sizes are sums over all ranks.
struct Repayment {
  double ranks;
  double rows;
  double entries;
  double ghosts;
  /// It is 0 for a preconditioner in a caller's iteration. Its vectors would move at every call,
  /// which costs more than a smaller halo saves.
  double solves;
  bool has_room;  ///< Whether the devices have ample memory for a copy of the matrix.

  /// Each column of b is a solve, even if fewer were expected.
  [[nodiscard]] Repayment for_columns(double columns) const {
    Repayment counted = *this;
    if (solves > 0) counted.solves = std::max(solves, columns);
    return counted;
  }

  [[nodiscard]] bool is_repaid_by_boxes(double new_ghosts) const {
    return is_scrambled() ? 4 * new_ghosts <= 3 * ghosts : repays(new_ghosts, 0);
  }

  [[nodiscard]] bool is_repaid_by_multilevel() const {
    // The parts of a 3D mesh have about a third more surface than cubes.
    const double new_ghosts = 8 * ranks * std::pow(rows / ranks, 2.0 / 3);
    // Coarsening costs about half a multigrid set-up, and PT-Scotch 30 ms for each bisection.
    const double coarsening = set_up_bytes_per_ghost() * ghosts / 2 + 15 * entries;
    const double scotch = 1.5e9 * ranks * std::log2(ranks);
    return is_scrambled() || repays(new_ghosts, coarsening + scotch);
  }

 private:
  /// With such a halo the numbering has no locality at all. Multigrid's set-up would then copy most
  /// of the matrix to every rank, and a product would wait for its exchange.
  [[nodiscard]] bool is_scrambled() const { return ghosts > std::max(rows / 2, entries / 16); }

  [[nodiscard]] double set_up_bytes_per_ghost() const { return 100 * entries / rows; }

  [[nodiscard]] bool repays(double new_ghosts, double search_bytes) const {
    constexpr double kSolveBytesPerGhost = 14 * 38;  // The iterations, times the bytes of each.
    const double saved = ghosts - new_ghosts;
    const double move = 16 * entries + 20 * rows;
    const double vectors = 24 * rows;  // Each solve moves b and x there, and x back.
    // Exchanges overlap products, so a saving of under half the halo would hardly show.
    return has_room && solves > 0 && 2 * saved >= ghosts &&
           saved * set_up_bytes_per_ghost() + solves * (saved * kSolveBytesPerGhost - vectors) >
               search_bytes + move;
  }
};

}  // namespace strake::detail
