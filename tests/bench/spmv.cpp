#include "dist/matrix/dist_product.hpp"
#include "dist/matrix/inspect.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/bench/petsc_peer.hpp"
#include "tests/bench/timing.hpp"

namespace strake::bench {
namespace {

Format format_named(const std::string& name) {
  if (name == "auto") return Format::automatic;
  return name == "csr" ? Format::csr : Format::packed;
}

template <class T>
Row spmv(const Session& session, const DistMatrix<T>& matrix) {
  Team& team = session.runtime().team();
  Device& device = session.device();
  Buffer<T> x(device, matrix.local_columns());
  Buffer<T> y(device, matrix.local_rows());
  for_each(device, x.size(), FillRandom<T>{1, matrix.first_column(), x.data()});
  DistProduct<T> product(matrix, format_named(session.settings.format));

  Row row;
  row.variant = product.storage_name();
  const int repeats = session.repeats(21);
  row.seconds = time_kernels(team, device, repeats, [&] { product.apply({x.data()}, {y.data()}); });
  // The values and the two vectors: what no format can avoid.
  row.bytes = static_cast<double>(sizeof(T) *
                                  (matrix.entries + matrix.rows.total() + matrix.columns.total()));

  const HostMatrix<T> host(matrix);
  const std::vector<T> host_x = x.to_host();
  const double size = std::max(frobenius_norm(matrix), std::numeric_limits<double>::min());
  const double tolerance = 100 * kEpsilon<T>;
  row.error = host.distance_from_product(host_x, y.to_host()) / size;
  row.ok = row.error <= tolerance;
  if constexpr (cuda::kBuilt) {
    if (session.on_gpu() && team.size() == 1 && matrix.entries > 0) {
      CusparsePeer<T> peer(host, repeats);
      row.gpu_peer = peer.product_timing();
      row.ok =
          row.ok && host.distance_from_product(host_x, peer.product(host_x)) <= tolerance * size;
    }
  }
  if constexpr (kPetscBuilt && std::is_same_v<T, double>) {
    if (session.settings.cpu_peer) {
      PetscPeer peer(host);
      CpuDevice cpu(1, std::numeric_limits<std::size_t>::max());
      row.cpu_peer = {"PETSc", time_kernels(team, cpu, repeats, [&] { peer.multiply(); })};
    }
  }
  return row;
}

}  // namespace

Row bench_spmv(const Session& session, char type, const std::string& input) {
  return with_type(type, [&]<class T>(T /*zero*/) {
    const Matrix<T> matrix = load<T>(session, input);
    Row row = spmv(session, Access::state(matrix).matrix);
    row.input = input;
    return row;
  });
}

}  // namespace strake::bench
