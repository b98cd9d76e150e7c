#include "dist/direct/block_cyclic.hpp"

#include <utility>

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

void require_accepted(int info) {
  if (info < 0) fail(ErrorCode::internal, "ScaLAPACK refused its argument {}", -info);
}

}  // namespace

ProcessGrid::ProcessGrid(Runtime& shared_runtime)
    : runtime(shared_runtime), shape(runtime.comm().size(), runtime.comm().rank()) {
  runtime.comm().duplicate_into(communicator_);
  // BLACS ignores MPI's return codes, so an error must not return to it.
  check_mpi(MPI_Comm_set_errhandler(communicator_.get(), MPI_ERRORS_ARE_FATAL));
  context = system_handle_ = Csys2blacs_handle(communicator_.get());
  Cblacs_gridinit(&context, "R", shape.rows.ranks, shape.columns.ranks);
}

ProcessGrid::~ProcessGrid() {
  if (!is_mpi_running()) return;
  Cblacs_gridexit(context);
  Cfree_blacs_system_handle(system_handle_);
}

template <class T>
BlockCyclic<T>::BlockCyclic(const ProcessGrid& grid, Partition slices, Index columns)
    : grid_(grid),
      comm_(grid.runtime.comm()),
      slices_(std::move(slices)),
      rows_(to_index(slices_.total(), "rows of a dense matrix")),
      columns_(columns),
      leading_(static_cast<Index>(std::max<Count>(grid.shape.rows.owned_below(rows_), 1))),
      descriptor_{1, grid.context, rows_, columns, CyclicAxis::kBlock, CyclicAxis::kBlock, 0,
                  0, leading_},
      values_(grid.runtime.host(),
              to_index(leading_ * std::max<Count>(grid.shape.columns.owned_below(columns), 1),
                       "values of a dense matrix for ScaLAPACK")),
      swaps_(leading_ + CyclicAxis::kBlock) {}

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
      values_.data()[place] = parts[rank][taken[rank]++];
    });
  }
}

template <class T>
void BlockCyclic<T>::store(
    const std::function<void(Index, const std::vector<T>&)>& take_panel) const {
  for (Index first = 0; first < columns_; first += panel_width()) {
    const Index count = std::min(panel_width(), columns_ - first);
    std::vector<std::vector<T>> parts(comm_.size());
    each_in_blocks(first, count,
                   [&](int rank, Count place) { parts[rank].push_back(values_.data()[place]); });
    parts = comm_.all_to_all(std::move(parts));
    std::vector<T> panel(slices_.size(comm_.rank()) * count);
    std::vector<std::size_t> taken(parts.size());
    each_in_slice(first, count,
                  [&](int rank, Count place) { panel[place] = parts[rank][taken[rank]++]; });
    take_panel(first, panel);
  }
}

template <class T>
Index BlockCyclic<T>::factor(Factorisation kind) {
  const cpu::BlasThreads threads(grid_.runtime.host());
  comm_.check_errors();
  int info = 0;
  if (kind == Factorisation::cholesky) {
    STRAKE_FORTRAN(p, potrf)("L", rows_, values_.data(), 1, 1, descriptor_.data(), info, 1);
  } else {
    STRAKE_FORTRAN(p, getrf)
    (rows_, rows_, values_.data(), 1, 1, descriptor_.data(), swaps_.data(), info);
  }
  require_accepted(info);
  const Count none = Count{rows_} + 1;
  return static_cast<Index>(comm_.min(info > 0 ? info : none) % none);
}

template <class T>
void BlockCyclic<T>::solve(Factorisation kind, bool is_adjoint, BlockCyclic& b) const {
  const cpu::BlasThreads threads(grid_.runtime.host());
  comm_.check_errors();
  int info = 0;
  if (kind == Factorisation::cholesky) {
    STRAKE_FORTRAN(p, potrs)
    ("L", rows_, b.columns_, values_.data(), 1, 1, descriptor_.data(), b.values_.data(), 1, 1,
     b.descriptor_.data(), info, 1);
  } else {
    STRAKE_FORTRAN(p, getrs)
    (is_adjoint ? "C" : "N", rows_, b.columns_, values_.data(), 1, 1, descriptor_.data(),
     swaps_.data(), b.values_.data(), 1, 1, b.descriptor_.data(), info, 1);
  }
  require_accepted(info);
}

template <class T>
void BlockCyclic<T>::invert_triangle(TriangleKind kind) {
  const cpu::BlasThreads threads(grid_.runtime.host());
  comm_.check_errors();
  int info = 0;
  STRAKE_FORTRAN(p, trtri)
  (triangle_letter(kind), diagonal_letter(kind), rows_, values_.data(), 1, 1, descriptor_.data(),
   info, 1, 1);
  require_accepted(info);
}

#define STRAKE_INSTANTIATE(T) template class BlockCyclic<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
