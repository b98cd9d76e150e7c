// Dense matrices in ScaLAPACK's two-dimensional block-cyclic layout, in host memory. On a P × Q
// process grid, block (I, J) belongs to process (I mod P, J mod Q). The classes are defined only if
// kScalapackBuilt.
//
// Every call of ScaLAPACK is a long call, since BLACS keeps global state, which an abandoned
// factorisation may still be using.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "dist/matrix/partition.hpp"
#include "dist/runtime/runtime.hpp"
#include "kernels/dense/library.hpp"

namespace strake::detail {

#ifdef STRAKE_WITH_SCALAPACK
constexpr bool kScalapackBuilt = true;
#else
constexpr bool kScalapackBuilt = false;
#endif

/// The block-cyclic distribution of the rows, or the columns, over one axis of the process grid.
struct CyclicAxis {
  /// Larger blocks make the local BLAS calls more efficient, and smaller ones balance the load.
  static constexpr int kBlock = 64;
  int ranks;
  int own;

  [[nodiscard]] int owner(Count index) const { return static_cast<int>(index / kBlock % ranks); }
  /// How many of the indices below `end` are this rank's.
  [[nodiscard]] Count owned_below(Count end) const {
    const Count period = Count{kBlock} * ranks;
    return end / period * kBlock + std::clamp<Count>(end % period - Count{own} * kBlock, 0, kBlock);
  }
};

/// The process grid, in row-major order and as nearly square as the number of ranks allows.
struct GridShape {
  GridShape(int ranks, int rank) {
    int height = 1;
    for (int divisor = 2; divisor * divisor <= ranks; ++divisor)
      height = ranks % divisor == 0 ? divisor : height;
    rows = {height, rank / (ranks / height)};
    columns = {ranks / height, rank % (ranks / height)};
  }

  CyclicAxis rows;
  CyclicAxis columns;
};

/// A BLACS context on a communicator of its own. Making and destroying one are collective.
class ProcessGrid {
 public:
  explicit ProcessGrid(Runtime& runtime);
  ProcessGrid(const ProcessGrid&) = delete;
  ProcessGrid& operator=(const ProcessGrid&) = delete;
  ~ProcessGrid();

  [[nodiscard]] int context() const;

  Runtime& runtime;
  GridShape shape;

 private:
  struct Blacs;
  std::shared_ptr<Blacs> blacs_;
};

/// A block-cyclic matrix. All calls except the constructor are collective. The grid must outlive
/// it.
template <class T>
class BlockCyclic {
 public:
  /// `slices` is the row partition in which load() takes the matrix and store() returns it.
  BlockCyclic(const ProcessGrid& grid, Partition slices, Index columns);

  // A panel is this rank's rows of a few columns, in column-major order. A rank holds only one
  // panel at a time.

  void load(const std::function<std::vector<T>(Index first, Index count)>& panel_at);
  void store(const std::function<void(Index first, const std::vector<T>& panel)>& take_panel) const;

  /// As DenseLibrary::factor. The seconds are those of a LongCall.
  Index factor(Factorisation kind, double expected_seconds);
  /// b = A⁻¹·b, after factor().
  void solve(Factorisation kind, bool is_adjoint, BlockCyclic& b) const;
  void invert_triangle(TriangleKind kind);

 private:
  struct Blocks;

  /// Runs call(blocks), which must own all else that it touches. Returns ScaLAPACK's `info`.
  template <class Call>
  int run(double expected_seconds, const Call& call) const;
  /// Both call visit(other rank, place) for the values of a panel, in an order on which sender and
  /// receiver agree. The first gives places in the panel, and the second places in this rank's
  /// blocks.
  template <class Visit>
  void each_in_slice(Index first, Index count, Visit visit) const;
  template <class Visit>
  void each_in_blocks(Index first, Index count, Visit visit) const;
  [[nodiscard]] Index panel_width() const { return CyclicAxis::kBlock * grid_.shape.columns.ranks; }

  const ProcessGrid& grid_;
  HostCommunicator& comm_;
  Partition slices_;
  Index rows_;
  Index columns_;
  Index leading_;
  std::shared_ptr<Blocks> blocks_;
};

}  // namespace strake::detail
