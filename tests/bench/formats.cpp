// Benchmarks format conversions and checks. Each rank works on its own local block.
#include "core/toolbox/check.hpp"
#include "dist/matrix/dist_product.hpp"
#include "kernels/cuda/drivers.hpp"
#include "tests/bench/format_peers.hpp"
#include "tests/bench/matrices.hpp"
#include "tests/bench/timing.hpp"

namespace strake::bench {
namespace {

template <class T>
double bytes_of(const Stored<T>& stored) {
  std::size_t bytes = stored.values.bytes();
  for (const Buffer<Index>& part : stored.parts) bytes += part.bytes();
  return static_cast<double>(bytes);
}

template <class T>
double bytes_of(const Csr<T>& csr) {
  return static_cast<double>(csr.offsets.bytes() + csr.columns.bytes() + csr.values.bytes());
}

/// Counts the rows whose nonzero entries differ.
template <class T>
Count differing_rows(const Csr<T>& a, const Csr<T>& b) {
  const std::array offsets{a.offsets.to_host(), b.offsets.to_host()};
  const std::array columns{a.columns.to_host(), b.columns.to_host()};
  const std::array values{a.values.to_host(), b.values.to_host()};
  Count differing = 0;
#pragma omp parallel for reduction(+ : differing)
  for (Index row = 0; row < a.rows(); ++row) {
    std::array<std::vector<std::pair<Index, T>>, 2> nonzeros;
    for (int m = 0; m < 2; ++m) {
      for (Index e = offsets[m][row]; e < offsets[m][row + 1]; ++e) {
        if (!is_zero(values[m][e])) nonzeros[m].emplace_back(columns[m][e], values[m][e]);
      }
    }
    differing += nonzeros[0] == nonzeros[1] ? 0 : 1;
  }
  return differing;
}

template <class T>
bool are_equal(const Stored<T>& a, const Stored<T>& b) {
  return a.values.to_host() == b.values.to_host() &&
         std::equal(a.parts.begin(), a.parts.end(), b.parts.begin(),
                    [](const Buffer<Index>& p, const Buffer<Index>& q) {
                      return p.to_host() == q.to_host();
                    });
}

/// Returns the result of `convert`, and notes its workspace relative to the larger matrix.
template <class Convert>
auto with_workspace_noted(Device& device, Row& row, const std::string& name, double input_bytes,
                          Convert convert) {
  device.reset_peak();
  const std::size_t before = device.counters().live_bytes;
  auto result = convert();
  const double workspace =
      static_cast<double>(device.counters().peak_bytes - before) - bytes_of(result);
  row.notes.emplace_back(name, workspace / std::max({input_bytes, bytes_of(result), 1.0}));
  return result;
}

template <class T>
Row convert(const Session& session, const DistMatrix<T>& matrix) {
  HostCommunicator& comm = session.runtime().comm();
  Device& device = session.device();
  const Format format = Format::parse(session.format);
  const Csr<T>& csr = matrix.split.local;
  const auto there = [&] {
    return from_csr(device, csr.view(), static_cast<Index>(matrix.local_columns()), format);
  };
  Row row;
  const Stored<T> stored = with_workspace_noted(device, row, "workspace", bytes_of(csr), there);
  const auto back = [&] { return to_csr(device, stored.arrays()); };
  row.error = static_cast<double>(comm.sum(differing_rows(
      csr, with_workspace_noted(device, row, "back_workspace", bytes_of(stored), back))));
  row.ok = row.error == 0;
  row.variant = format.name;
  row.bytes = bytes_of(csr) + bytes_of(stored);
  const int repeats = session.repeats(7);
  row.seconds = time_kernels(comm, device, repeats, there);
  row.notes.emplace_back("back_ms", 1e3 * time_kernels(comm, device, repeats, back));
  if constexpr (cuda::kBuilt) {
    const bool has_peer =
        format.name == "csc" || (format.family == Family::block && !format.by_column);
    if (session.on_gpu() && has_peer && comm.size() == 1 && csr.entries() > 0) {
      const PeerConversion<T> peer = cusparse_convert(session, csr.view(), stored.shape, repeats);
      row.gpu_peer = peer.timing;
      row.ok = row.ok && are_equal(stored, peer.result);
    }
  }
  return row;
}

template <class T>
Row check(const Session& session, const DistMatrix<T>& matrix) {
  HostCommunicator& comm = session.runtime().comm();
  Device& device = session.device();
  Stored<T> stored =
      from_csr(device, matrix.split.local.view(), static_cast<Index>(matrix.local_columns()),
               Format::parse(session.format));
  const auto first_fault = [&](bool sorted) {
    return find_fault(device, checked_arrays(stored.arrays()), {{.sorted = sorted}});
  };
  Row row;
  row.variant = stored.shape.format.name;
  row.bytes = bytes_of(stored);
  const int repeats = session.repeats(21);
  row.seconds = time_kernels(comm, device, repeats, [&] { first_fault(true); });
  row.notes.emplace_back("unsorted_ms", 1e3 * time_kernels(comm, device, session.repeats(5),
                                                           [&] { first_fault(false); }));

  Buffer<T> x(device, matrix.local_columns());
  Buffer<T> y(device, matrix.local_rows());
  x.zero();
  DistProduct<T> product(matrix, StorageChoice::automatic);
  row.notes.emplace_back("spmvs", row.seconds / time_kernels(comm, device, repeats, [&] {
                                    product.apply({x.data()}, {y.data()});
                                  }));

  // The check must pass the valid matrix, and then find an invalid index planted in the last slot.
  bool is_right = first_fault(true).fault == Fault::ok && first_fault(false).fault == Fault::ok;
  if (const Count last = stored.shape.slots - 1; last >= 0) {
    device.fill_bytes(stored.parts[stored.shape.index_part()].data() + last, 0x7f, sizeof(Index));
    const CheckResult found = first_fault(true);
    is_right = is_right && found.fault == Fault::invalid_index &&
               found.position == last * stored.shape.format.block.size();
  }
  row.error = static_cast<double>(comm.sum(is_right ? 0 : 1));
  row.ok = row.error == 0;
  return row;
}

}  // namespace

Row bench_convert(const Session& session, char type, const std::string& input) {
  return with_matrix(session, type, input, [&](const auto& matrix) {
    return convert(session, Access::state(matrix).matrix);
  });
}

Row bench_check(const Session& session, char type, const std::string& input) {
  return with_matrix(session, type, input, [&](const auto& matrix) {
    return check(session, Access::state(matrix).matrix);
  });
}

}  // namespace strake::bench
