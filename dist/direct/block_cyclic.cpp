#include "dist/direct/block_cyclic.hpp"

#include <array>
#include <utility>

#include "dist/runtime/long_call.hpp"
#include "dist/runtime/separate_device.hpp"
#include "kernels/cpu/fortran.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

using namespace fortran;

extern "C" {
int Csys2blacs_handle(MPI_Comm communicator);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int* context, Text order, int rows, int columns);
void Cblacs_gridexit(int context);
}

/// ScaLAPACK takes a matrix as its values, its first row and column (from 1), and its descriptor.
#define STRAKE_MATRIX const void*, Int, Int, const int*
STRAKE_DECLARE_FORTRAN(p, potrf, Text, Int, STRAKE_MATRIX, int&, Length)
STRAKE_DECLARE_FORTRAN(p, potrs, Text, Int, Int, STRAKE_MATRIX, STRAKE_MATRIX, int&, Length)
STRAKE_DECLARE_FORTRAN(p, getrf, Int, Int, STRAKE_MATRIX, int*, int&)
STRAKE_DECLARE_FORTRAN(p, getrs, Text, Int, Int, STRAKE_MATRIX, const int*, STRAKE_MATRIX, int&,
                       Length)
STRAKE_DECLARE_FORTRAN(p, trtri, Text, Text, Int, STRAKE_MATRIX, int&, Length, Length)

namespace {

constexpr std::string_view kScalapack = "ScaLAPACK";

}  // namespace

struct ProcessGrid::Blacs {
  Blacs() = default;
  Blacs(const Blacs&) = delete;
  Blacs& operator=(const Blacs&) = delete;
  ~Blacs() {
    if (!system_handle || !is_mpi_running()) return;
    Cblacs_gridexit(context);
    Cfree_blacs_system_handle(*system_handle);
  }

  MpiHandle communicator;
  std::optional<int> system_handle;
  int context = 0;
};

ProcessGrid::ProcessGrid(Runtime& shared_runtime)
    : runtime(shared_runtime),
      shape(runtime.comm().size(), runtime.comm().rank()),
      blacs_(std::make_shared<Blacs>()) {
  runtime.comm().duplicate_into(blacs_->communicator);
  // BLACS ignores MPI's return codes, so an error must not return to it.
  check_mpi(MPI_Comm_set_errhandler(blacs_->communicator.get(), MPI_ERRORS_ARE_FATAL));
  run_long_call(runtime.comm(), {kScalapack, 0, true}, [blacs = blacs_, grid = shape] {
    blacs->context = blacs->system_handle.emplace(Csys2blacs_handle(blacs->communicator.get()));
    Cblacs_gridinit(&blacs->context, "R", grid.rows.ranks, grid.columns.ranks);
  });
}

ProcessGrid::~ProcessGrid() {
  after_abandoned_call(kScalapack, [blacs = std::move(blacs_)]() mutable { blacs.reset(); });
}

int ProcessGrid::context() const { return blacs_->context; }

/// All that a call touches of one matrix. An abandoned call keeps it alive.
template <class T>
struct BlockCyclic<T>::Blocks {
  std::array<int, 9> descriptor;
  std::unique_ptr<Device> host;
  Buffer<T> values;
  std::vector<int> swaps;
  int info = 0;
};

template <class T>
BlockCyclic<T>::BlockCyclic(const ProcessGrid& grid, Partition slices, Index columns)
    : grid_(grid),
      comm_(grid.runtime.comm()),
      slices_(std::move(slices)),
      rows_(to_index(slices_.total(), "rows of a dense matrix")),
      columns_(columns),
      leading_(static_cast<Index>(std::max<Count>(grid.shape.rows.owned_below(rows_), 1))),
      blocks_(std::make_shared<Blocks>()) {
  constexpr int kBlock = CyclicAxis::kBlock;
  const Count own_columns = std::max<Count>(grid.shape.columns.owned_below(columns), 1);
  blocks_->descriptor = {1, grid.context(), rows_, columns, kBlock, kBlock, 0, 0, leading_};
  blocks_->host = separate_device(grid.runtime.host());
  blocks_->values = {*blocks_->host,
                     to_index(leading_ * own_columns, "values of a dense matrix for ScaLAPACK")};
  blocks_->swaps.resize(leading_ + kBlock);
}

template <class T>
template <class Call>
int BlockCyclic<T>::run(double expected_seconds, const Call& call) const {
  const cpu::BlasThreads threads(grid_.runtime.host());
  run_long_call(comm_, {kScalapack, expected_seconds, true},
                [blocks = blocks_, call] { call(*blocks); });
  if (blocks_->info < 0)
    fail(ErrorCode::internal, "ScaLAPACK refused its argument {}", -blocks_->info);
  return blocks_->info;
}

template <class T>
template <class Visit>
void BlockCyclic<T>::each_in_slice(Index first, Index count, Visit visit) const {
  const GridShape& shape = grid_.shape;
  Count place = 0;
  for (Index column = first; column < first + count; ++column) {
    for (Count row = slices_.first(comm_.rank()); row < slices_.end(comm_.rank()); ++row)
      visit(shape.rows.owner(row) * shape.columns.ranks + shape.columns.owner(column), place++);
  }
}

template <class T>
template <class Visit>
void BlockCyclic<T>::each_in_blocks(Index first, Index count, Visit visit) const {
  const GridShape& shape = grid_.shape;
  const Count end = shape.columns.owned_below(first + count);
  for (int rank = 0; rank < comm_.size(); ++rank) {
    const Count first_row = shape.rows.owned_below(slices_.first(rank));
    const Count end_row = shape.rows.owned_below(slices_.end(rank));
    for (Count column = shape.columns.owned_below(first); column < end; ++column) {
      for (Count row = first_row; row < end_row; ++row) visit(rank, row + column * leading_);
    }
  }
}

template <class T>
void BlockCyclic<T>::load(const std::function<std::vector<T>(Index, Index)>& panel_at) {
  for (Index first = 0; first < columns_; first += panel_width()) {
    const Index count = std::min(panel_width(), columns_ - first);
    const std::vector<T> panel = panel_at(first, count);
    std::vector<std::vector<T>> parts(comm_.size());
    each_in_slice(first, count,
                  [&](int rank, Count place) { parts[rank].push_back(panel[place]); });
    parts = comm_.all_to_all(std::move(parts));
    std::vector<std::size_t> taken(parts.size());
    each_in_blocks(first, count, [&](int rank, Count place) {
      blocks_->values.data()[place] = parts[rank][taken[rank]++];
    });
  }
}

template <class T>
void BlockCyclic<T>::store(
    const std::function<void(Index, const std::vector<T>&)>& take_panel) const {
  for (Index first = 0; first < columns_; first += panel_width()) {
    const Index count = std::min(panel_width(), columns_ - first);
    std::vector<std::vector<T>> parts(comm_.size());
    each_in_blocks(first, count, [&](int rank, Count place) {
      parts[rank].push_back(blocks_->values.data()[place]);
    });
    parts = comm_.all_to_all(std::move(parts));
    std::vector<T> panel(slices_.size(comm_.rank()) * count);
    std::vector<std::size_t> taken(parts.size());
    each_in_slice(first, count,
                  [&](int rank, Count place) { panel[place] = parts[rank][taken[rank]++]; });
    take_panel(first, panel);
  }
}

template <class T>
Index BlockCyclic<T>::factor(Factorisation kind, double expected_seconds) {
  const int info = run(expected_seconds, [kind, n = rows_](Blocks& a) {
    if (kind == Factorisation::cholesky) {
      STRAKE_FORTRAN(p, potrf)("L", n, a.values.data(), 1, 1, a.descriptor.data(), a.info, 1);
    } else {
      STRAKE_FORTRAN(p, getrf)
      (n, n, a.values.data(), 1, 1, a.descriptor.data(), a.swaps.data(), a.info);
    }
  });
  const Count none = Count{rows_} + 1;
  return static_cast<Index>(comm_.min(info > 0 ? info : none) % none);
}

template <class T>
void BlockCyclic<T>::solve(Factorisation kind, bool is_adjoint, BlockCyclic& b) const {
  run(0, [kind, is_adjoint, n = rows_, columns = b.columns_, x = b.blocks_](Blocks& a) {
    if (kind == Factorisation::cholesky) {
      STRAKE_FORTRAN(p, potrs)
      ("L", n, columns, a.values.data(), 1, 1, a.descriptor.data(), x->values.data(), 1, 1,
       x->descriptor.data(), a.info, 1);
    } else {
      STRAKE_FORTRAN(p, getrs)
      (is_adjoint ? "C" : "N", n, columns, a.values.data(), 1, 1, a.descriptor.data(),
       a.swaps.data(), x->values.data(), 1, 1, x->descriptor.data(), a.info, 1);
    }
  });
}

template <class T>
void BlockCyclic<T>::invert_triangle(TriangleKind kind) {
  run(0, [kind, n = rows_](Blocks& a) {
    STRAKE_FORTRAN(p, trtri)
    (triangle_letter(kind), diagonal_letter(kind), n, a.values.data(), 1, 1, a.descriptor.data(),
     a.info, 1, 1);
  });
}

#define STRAKE_INSTANTIATE(T) template class BlockCyclic<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
