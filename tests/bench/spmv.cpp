#include "core/formats/format_product.hpp"
#include "dist/api/callers_arrays.hpp"
#include "dist/matrix/dist_product.hpp"
#include "dist/matrix/inspect.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/bench/format_peers.hpp"
#include "tests/bench/petsc_peer.hpp"
#include "tests/bench/timing.hpp"

namespace strake::bench {
namespace {

/// Runs a product in the solver's storage, or in a named format on local rows with the whole x.
template <class P>
class TimedProduct {
 public:
  using T = Native<P>;

  TimedProduct(const Session& session, const Matrix<P>& whole) {
    const DistMatrix<T>& matrix = Access::state(whole).matrix;
    const std::string& name = session.format;
    Device& device = session.device();
    if (name == "auto" || name == "csr" || name == "packed") {
      solvers_.emplace(matrix, name == "auto"
                                   ? StorageChoice::automatic
                                   : (name == "csr" ? StorageChoice::csr : StorageChoice::packed));
      name_ = solvers_->storage_name();
    } else {
      const SparseArrays<P> arrays =
          converted_.emplace(LocalMatrix<P>(whole).convert(name)).arrays();
      formats_.emplace(device, native_arrays(session.runtime(), arrays));
      name_ = arrays.format;
    }
    x_ = {device, matrix.columns.total()};
    own_x_ = matrix.first_column();
    for_each(device, x_.size(), FillRandom<T>{1, 0, x_.data()});
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Buffer<T>& x() const { return x_; }
  void enqueue(T* y) {
    if (solvers_) solvers_->apply({x_.data() + own_x_}, {y});
    if (formats_) formats_->enqueue(x_.data(), y);
  }

 private:
  std::string name_;
  Buffer<T> x_;
  Count own_x_;
  std::optional<DistProduct<T>> solvers_;
  std::optional<LocalMatrix<P>> converted_;
  std::optional<FormatProduct<T>> formats_;
};

/// Uses the faster of cuSPARSE's two layouts of a square block.
template <class T>
double time_vendors_blocks(const Session& session, const DistMatrix<T>& matrix, Format format,
                           int repeats) {
  double least = std::numeric_limits<double>::infinity();
  for (const bool by_column : {false, true}) {
    format.block.by_column = by_column;
    const Stored<T> blocks = from_csr(session.device(), matrix.split.local.view(),
                                      static_cast<Index>(matrix.local_columns()), format);
    least = std::min(least, cusparse_block_product(session, blocks.arrays(), repeats));
  }
  return least;
}

template <class P>
Row spmv(const Session& session, const Matrix<P>& whole) {
  using T = Native<P>;
  const DistMatrix<T>& matrix = Access::state(whole).matrix;
  HostCommunicator& comm = session.runtime().comm();
  Device& device = session.device();
  Buffer<T> y(device, matrix.local_rows());
  TimedProduct<P> product(session, whole);

  Row row;
  row.variant = product.name();
  const int repeats = session.repeats(21);
  row.seconds = time_kernels(comm, device, repeats, [&] { product.enqueue(y.data()); });
  // Every format must move at least the values and the two vectors.
  row.bytes = static_cast<double>(sizeof(T) *
                                  (matrix.entries + matrix.rows.total() + matrix.columns.total()));

  const HostMatrix<T> host(matrix);
  const std::vector<T> host_x = product.x().to_host(matrix.first_column(), matrix.local_columns());
  const double size = std::max(frobenius_norm(matrix), std::numeric_limits<double>::min());
  const double tolerance = 100 * kEpsilon<T>;
  row.error = host.distance_from_product(host_x, y.to_host()) / size;
  row.ok = row.error <= tolerance;
  if constexpr (cuda::kBuilt) {
    if (session.on_gpu() && comm.size() == 1 && matrix.entries > 0) {
      CusparsePeer<T> peer(host, repeats);
      row.gpu_peer = peer.product_timing();
      row.ok =
          row.ok && host.distance_from_product(host_x, peer.product(host_x)) <= tolerance * size;
      if (row.variant.starts_with("bcsr") && !row.variant.starts_with("bcsr:1:")) {
        row.notes.emplace_back(
            "cusparse_bsr_ms",
            1e3 * time_vendors_blocks(session, matrix, Format::parse(row.variant), repeats));
      }
    }
  }
  if constexpr (kPetscBuilt && std::is_same_v<T, double>) {
    if (session.settings.cpu_peer) {
      PetscPeer peer(host);
      CpuDevice cpu(1, std::numeric_limits<std::size_t>::max());
      row.cpu_peer = {"PETSc", time_kernels(comm, cpu, repeats, [&] { peer.multiply(); })};
    }
  }
  return row;
}

}  // namespace

Row bench_spmv(const Session& session, char type, const std::string& input) {
  return with_matrix(session, type, input,
                     [&](const auto& matrix) { return spmv(session, matrix); });
}

}  // namespace strake::bench
