// Times the inversion of a seeded, diagonally dominant triangle.
#include "core/triangular/dense_inverse.hpp"
#include "dist/direct/dense_memory.hpp"
#include "dist/triangular/dist_inverse.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/reductions.hpp"
#include "tests/bench/timing.hpp"
#include "tests/bench/triangular_peers.hpp"

namespace strake::bench {
namespace {

/// Returns an entry. The diagonal lies between 1 and 2, and exceeds the sum of the rest of its row.
template <class T>
T entry_of(TriangleKind kind, Count order, Count row, Count column) {
  const std::uint64_t key = 2 * (row + column * order);
  if (row == column) return from_parts<T>(kind.has_unit_diagonal ? 1 : 1 + uniform(key), 0);
  if (!kind.stores(row, column)) return T{};
  const auto size = static_cast<double>(order);
  return from_parts<T>((uniform(key) - 0.5) / size, (uniform(key + 1) - 0.5) / size);
}

template <class T>
Buffer<T> whole_triangle(Device& device, TriangleKind kind, Index n) {
  Buffer<T> whole(device, Count{n} * n);
  constexpr Index kAtOnce = 512;
  Buffer<T> some(device, Count{n} * kAtOnce, Placement::pinned);
  for (Index first = 0; first < n; first += kAtOnce) {
    const Dense<T> panel{some.data(), n, std::min(kAtOnce, n - first), n};
#pragma omp parallel for
    for (Index j = 0; j < panel.columns; ++j) {
      for (Index i = 0; i < n; ++i) panel(i, j) = entry_of<T>(kind, n, i, first + j);
    }
    device.transfer(whole.data() + Count{first} * n, some.data(), panel.size() * sizeof(T));
  }
  return whole;
}

/// Returns ‖X·A − I‖_F / ‖I‖_F on this rank's share of sampled rows, summed naively on the host.
template <class T>
double sampled_error(HostCommunicator& comm, Device& device, TriangleKind kind, Dense<T> x,
                     Count first_row) {
  constexpr Count kSamples = 3;
  const Count n = x.columns;
  std::array<double, 1> squares{};
  for (Count sample = 0; sample < kSamples; ++sample) {
    const Count row = sample * (n - 1) / (kSamples - 1);
    if (row < first_row || row >= first_row + x.rows) continue;
    Buffer<T> copy(device, n);
    for_each(device, n,
             CopyPanel<T>{{&x(row - first_row, 0), nullptr, x.leading}, {copy.data()}, 1, 0});
    const std::vector<T> own = copy.to_host();
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 64)
    for (Count j = 0; j < n; ++j) {
      Wide<T> product{};
      for (Count k = kind.is_upper ? row : j; k <= (kind.is_upper ? j : row); ++k)
        product += widen(own[k]) * widen(entry_of<T>(kind, n, k, j));
      sum += squared_magnitude(product - Wide<T>(j == row ? 1 : 0));
    }
    squares[0] += sum;
  }
  comm.sum_each(squares);
  return std::sqrt(squares[0] / kSamples);
}

/// Overwrites `other`.
template <class T>
double relative_distance(Device& device, const Buffer<T>& one, Buffer<T>& other) {
  const auto norm = [&] {
    return ScaledSquares::norm(reduce_to_host(device, other.size(), NormSquares<T>{other.data()}));
  };
  const double size = norm();
  for_each(device, one.size(), Axpy<T>{T(-1), one.data(), other.data()});
  return norm() / size;
}

template <class T>
Row on_one_rank(const Session& session, Index n) {
  Device& device = session.device();
  const TriangleKind kind = session.triangle();
  const int repeats = session.repeats(3);
  const Buffer<T> given = whole_triangle<T>(device, kind, n);
  const auto refill = [&](Buffer<T>& values) {
    device.transfer(values.data(), given.data(), given.bytes());
  };
  Buffer<T> ours(device, given.size());
  Row row;
  Buffer<T> workspace(device, inverse_workspace_size(device.backend(), n));
  row.seconds = median_of_runs(repeats, [&] {
    refill(ours);
    return time_on_host(device, [&] {
      static_cast<void>(
          invert_dense_triangle<T>(device, {ours.data(), n, n, n}, kind, workspace.data()));
    });
  });
  row.notes.emplace_back("workspace_share",
                         static_cast<double>(workspace.size()) / static_cast<double>(given.size()));
  row.error = sampled_error<T>(session.runtime().comm(), device, kind, {ours.data(), n, n, n}, 0);
  if constexpr (cuda::kBuilt) {
    if (!session.on_gpu()) return row;
    Buffer<T> theirs(device, given.size());
    row.gpu_peer = {"cuSOLVER",
                    cusolver_trtri<T>(
                        session, {theirs.data(), n, n, n}, kind, [&] { refill(theirs); }, repeats)};
    row.error += relative_distance(device, ours, theirs);
    if (!session.settings.cpu_peer) return row;
    Device& host = session.runtime().host();
    std::vector<T> lapacks = given.to_host();
    row.cpu_peer = {"LAPACK", time_on_host(host, [&] {
                      cpu::invert_triangle<T>(host, {lapacks.data(), n, n, n}, kind);
                    })};
    device.transfer(theirs.data(), lapacks.data(), theirs.bytes());
    row.error += relative_distance(device, ours, theirs);
  }
  return row;
}

/// The time includes the redistribution to ScaLAPACK's layout and back.
template <class T>
Row across_ranks(const Session& session, Index n) {
  HostCommunicator& comm = session.runtime().comm();
  const TriangleKind kind = session.triangle();
  const Partition rows = Partition::even(n, comm.size());
  const Count first_row = rows.first(comm.rank());
  const auto own_rows = static_cast<Index>(rows.size(comm.rank()));
  EntryPieces<T> pieces(own_rows);
  for (Count i = first_row; i < first_row + own_rows; ++i) {
    for (Count j = kind.is_upper ? i : 0; j < (kind.is_upper ? n : i + 1); ++j)
      pieces[i - first_row].push_back({i, j, entry_of<T>(kind, n, i, j)});
  }
  const DistMatrix<T> a(session.runtime(), rows, n,
                        assemble_rows(session.device(), std::move(pieces), first_row, own_rows));
  std::unique_ptr<DistVectors<T>> x;
  Row row;
  row.seconds = median_of_runs(session.repeats(3), [&] {
    x.reset();
    return comm.max(time_on_host(session.device(), [&] {
      x = std::make_unique<DistVectors<T>>(std::get<1>(inverse_of_triangle(a, kind)));
    }));
  });
  row.error = sampled_error<T>(comm, session.device(), kind,
                               {x->values.data(), own_rows, n, own_rows}, first_row);
  return row;
}

}  // namespace

Row bench_trtri(const Session& session, char type, Count order) {
  return with_type(type, [&]<class P>(P /*zero*/) {
    using T = Native<P>;
    require_dense_memory(session.runtime(), order, sizeof(T), 0);
    const Index n = to_index(order, "rows");
    Row row =
        session.context.ranks() == 1 ? on_one_rank<T>(session, n) : across_ranks<T>(session, n);
    row.input = std::to_string(order);
    row.variant = session.settings.uplo + (session.settings.unit_diagonal ? " unit" : "");
    row.ok = row.error < 30 * kEpsilon<T>;
    const double operations = std::pow(n, 3) / 3 * kParts<T> * kParts<T>;
    row.notes.emplace_back("tflop_per_s", operations / row.seconds / 1e12);
    return row;
  });
}

}  // namespace strake::bench
