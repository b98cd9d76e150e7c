#include "dist/io/load_matrix.hpp"

#include <utility>

#include "core/formats/threaded_assembly.hpp"
#include "core/io/compressed_rows.hpp"
#include "core/io/petsc_arrays.hpp"
#include "dist/io/seekable.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/matrix/routing.hpp"
#include "dist/matrix/value_range.hpp"
#include "kernels/fail.hpp"
#include "kernels/trace_range.hpp"

namespace strake::detail {
namespace {

/// Whether to balance entries rather than rows. "auto" is resolved from this rank's `entries` under
/// an even split of the rows. So is "graph", since only a solver applies a graph partition.
bool wants_equal_entries(HostCommunicator& comm, std::string& partition, Count entries) {
  if (partition == "auto" || partition == "graph")
    partition = is_unbalanced(comm, entries) ? "nnz" : "rows";
  return partition == "nnz" && comm.size() > 1;
}

template <class T>
DistMatrix<T> generate(Runtime& runtime, const ModelProblem& problem, std::string& partition) {
  HostCommunicator& comm = runtime.comm();
  Partition rows = Partition::even(problem.rows, comm.size());
  const auto own_rows = [&] {
    return RowGenerator(runtime.device(), problem, rows.first(comm.rank()), rows.end(comm.rank()));
  };
  RowGenerator generator = own_rows();
  if (wants_equal_entries(comm, partition, generator.entries())) {
    rows = balance_entries(comm, rows, generator.row_lengths());
    generator = own_rows();
  }
  return {runtime, rows, problem.columns, std::move(generator).generate<T>()};
}

template <class T>
std::vector<Index> row_lengths(const EntryPieces<T>& pieces, Count first_row, Count rows) {
  std::vector<Index> lengths(rows);
  for (const auto& piece : pieces) {
    for (const Entry<T>& entry : piece) ++lengths[entry.row - first_row];
  }
  return lengths;
}

/// Each rank sends its rows of a PETSc file straight to its device. Returns nothing, on all ranks,
/// if the rows need sorting or have a fault.
template <class T>
std::optional<DistMatrix<T>> read_arrays(const Source& source, Uploader& uploader,
                                         std::string& partition) {
  HostCommunicator& comm = source.runtime()->comm();
  const int rank = comm.rank();
  const Header& header = source.header();
  PetscArrays file(uploader, source.name(), header);
  Partition rows = Partition::even(header.rows, comm.size());
  // Lengths that cannot be read count as -1, and so do all if they disagree with the header.
  const auto select_own_rows = [&] {
    const Count own = file.select_rows(rows.first(rank), rows.end(rank)).value_or(-1);
    return comm.any(own < 0 || own > header.records) || comm.sum(own) != header.records ? -1 : own;
  };
  Count entries = select_own_rows();
  if (entries >= 0 && wants_equal_entries(comm, partition, entries)) {
    rows = balance_entries(comm, rows, file.row_lengths());
    entries = select_own_rows();
  }
  if (entries < 0) return {};
  auto own = file.read_rows<T>(Partition::from_sizes(comm.gather_all(entries)).first(rank));
  if (comm.any(!own) || !own) return {};
  return DistMatrix<T>(*source.runtime(), rows, header.columns, std::move(*own));
}

template <class T>
DistMatrix<T> read(Source& source, std::string& partition) {
  Runtime& runtime = *source.runtime();
  HostCommunicator& comm = runtime.comm();
  const int rank = comm.rank();
  const Header& header = source.header();
  source.require_matrix();
  Uploader uploader(runtime.device(), threads_of(runtime.host()));
  if (header.layout == Layout::petsc_sparse && is_seekable_petsc(source)) {
    if (auto matrix = read_arrays<T>(source, uploader, partition)) return std::move(*matrix);
  }

  Partition rows = Partition::even(header.rows, comm.size());
  if (const CompressedArrays* arrays = comm.size() == 1 ? source.compressed_rows() : nullptr) {
    if (auto own = upload_rows<T>(uploader, *arrays, header)) {
      wants_equal_entries(comm, partition, own->entries());
      return {runtime, rows, header.columns, std::move(*own)};
    }
  }
  EntryPieces<T> pieces = source.read_entries<T>(rows, false);
  Count entries = 0;
  for (const auto& piece : pieces) entries += static_cast<Count>(piece.size());
  if (wants_equal_entries(comm, partition, entries)) {
    rows = balance_entries(comm, rows, row_lengths(pieces, rows.first(rank), rows.size(rank)));
    std::size_t next = 0;
    pieces = route_entries<T>(comm, rows, [&] {
      return next < pieces.size() ? std::move(pieces[next++]) : std::vector<Entry<T>>();
    });
  }
  return {runtime, rows, header.columns,
          assemble_rows(uploader, std::move(pieces), rows.first(rank),
                        to_index(rows.size(rank), "rows"), header.keeps_non_finite)};
}

}  // namespace

template <class T>
DistMatrix<T> load_matrix(Source& source, std::string& partition) {
  const TraceRange range("read");
  const std::optional<ModelProblem>& problem = source.problem();
  if (kIsSingle<T>) source.limit_to_single_precision();
  DistMatrix<Wide<T>> given = problem ? generate<Wide<T>>(*source.runtime(), *problem, partition)
                                      : read<Wide<T>>(source, partition);
  if constexpr (kIsSingle<T>) {
    Device& device = given.runtime.device();
    if (!is_in_single_range(device, given.split.local.values) ||
        !is_in_single_range(device, given.split.halo.values))
      require_single_range(rows_of(given), given.first_row());
  }
  return DistMatrix<T>(std::move(given));
}

#define STRAKE_INSTANTIATE(T) template DistMatrix<T> load_matrix(Source&, std::string&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
