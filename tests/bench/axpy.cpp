#include "kernels/cpu/cpu_device.hpp"
#include "kernels/dense/library.hpp"
#include "kernels/drivers.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/strided.hpp"
#include "tests/bench/gpu_peers.hpp"
#include "tests/bench/timing.hpp"

extern "C" {
using BlasAxpy = void(const int*, const void*, const void*, const int*, void*, const int*);
BlasAxpy saxpy_, daxpy_, caxpy_, zaxpy_;  // NOLINT(readability-identifier-naming)
}

namespace strake::bench {
namespace {

template <class T>
Timing time_blas(const Session& session, T alpha, const std::vector<T>& x, std::vector<T>& y) {
  BlasAxpy* const routine = version_for<T>(saxpy_, daxpy_, caxpy_, zaxpy_);
  const Index n = to_index(std::ssize(x), "elements for BLAS");
  const int stride = 1;
  CpuDevice host(1, std::numeric_limits<std::size_t>::max());
  return {"BLAS", time_kernels(session.runtime().comm(), host, session.repeats(5),
                               [&] { routine(&n, &alpha, x.data(), &stride, y.data(), &stride); })};
}

/// Returns ‖result − (alpha·x + y)‖₂ / (‖x‖₂ + ‖y‖₂).
template <class T>
double axpy_error(T alpha, const std::vector<T>& x, const std::vector<T>& y,
                  const std::vector<T>& result) {
  double error = 0;
  double x_squares = 0;
  double y_squares = 0;
#pragma omp parallel for reduction(+ : error, x_squares, y_squares)
  for (std::size_t i = 0; i < x.size(); ++i) {
    error += squared_magnitude(widen(result[i]) - (widen(alpha) * widen(x[i]) + widen(y[i])));
    x_squares += squared_magnitude(x[i]);
    y_squares += squared_magnitude(y[i]);
  }
  return std::sqrt(error) / (std::sqrt(x_squares) + std::sqrt(y_squares));
}

template <class T>
Row axpy(const Session& session, Count rows) {
  const Count columns = session.settings.columns;
  const Count n = std::min(rows, std::numeric_limits<Count>::max() / columns) * columns;
  HostCommunicator& comm = session.runtime().comm();
  Device& device = session.device();
  const T alpha = from_parts<T>(0.7, -0.4);
  Buffer<T> x(device, n);
  Buffer<T> y(device, n);
  for_each(device, n, FillRandom<T>{1, 0, x.data()});
  for_each(device, n, FillRandom<T>{2, 0, y.data()});
  const std::vector<T> host_x = x.to_host();
  std::vector<T> host_y = y.to_host();
  const auto enqueue = [&] {
    if (columns == 1) return for_each(device, n, Axpy<T>{alpha, x.data(), y.data()});
    for_each(device, n,
             StridedUpdate<T>{StridedUpdate<T>::Kind::axpy,
                              alpha,
                              {x.data(), rows, 1, rows},
                              {y.data(), rows, 1, rows}});
  };
  enqueue();

  Row row;
  row.input = columns == 1 ? std::to_string(rows) : fmt::format("{}x{}", rows, columns);
  row.bytes = 3.0 * static_cast<double>(x.bytes());
  row.error = comm.max(axpy_error(alpha, host_x, host_y, y.to_host()));
  row.ok = row.error <= 3 * kEpsilon<T>;
  const int repeats = session.repeats(21);
  row.seconds = time_kernels(comm, device, repeats, enqueue);
  if constexpr (cuda::kBuilt) {
    if (session.on_gpu()) {
      const auto peer = cublas_axpy(device, rows, columns, alpha, x.data(), y.data());
      row.gpu_peer = {"cuBLAS", time_kernels(comm, device, repeats, peer)};
    }
  }
  if (session.settings.cpu_peer) row.cpu_peer = time_blas(session, alpha, host_x, host_y);
  return row;
}

}  // namespace

Row bench_axpy(const Session& session, char type, Count size) {
  return with_type(type, [&]<class T>(T /*zero*/) { return axpy<Native<T>>(session, size); });
}

}  // namespace strake::bench
