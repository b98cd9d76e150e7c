#include "tests/bench/gpu_peers.hpp"

#include "kernels/drivers.hpp"
#include "kernels/stopwatch.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/bench/timing.hpp"
#include "tests/bench/vendor.hpp"

namespace strake::bench {
namespace {

template <class T>
class Blas {
 public:
  Blas(Device& device, Count n)
      : n_(to_index(n, "elements for cuBLAS")), handle_(cuda::cublas_of(device)) {}

  void axpy(T alpha, const T* x, T* y) const {
    call(cublasSaxpy, cublasDaxpy, cublasCaxpy, cublasZaxpy, n_, &alpha, x, 1, y, 1);
  }
  void scale(T alpha, T* x) const {
    call(cublasSscal, cublasDscal, cublasCscal, cublasZscal, n_, &alpha, x, 1);
  }
  [[nodiscard]] double dot(const T* x, const T* y) const {
    T sum{};
    call(cublasSdot, cublasDdot, cublasCdotc, cublasZdotc, n_, x, 1, y, 1, &sum);
    return real_part(sum);
  }
  void multiply(const T* d, const T* x, T* y) const {
    call(cublasSdgmm, cublasDdgmm, cublasCdgmm, cublasZdgmm, CUBLAS_SIDE_LEFT, n_, 1, x, n_, d, 1,
         y, n_);
  }

 private:
  template <class S, class D, class C, class Z, class... Args>
  void call(S s, D d, C c, Z z, Args... args) const {
    call_for<T>(s, d, c, z, handle_, args...);
  }

  Index n_;
  cublasHandle_t handle_;
};

template <class T>
struct SlicedEll {
  Buffer<Index> offsets;
  Buffer<Index> columns;
  Buffer<T> values;
};

/// Returns nothing if the padding would more than triple the matrix.
template <class T>
std::optional<SlicedEll<T>> to_sliced_ell(Device& device, const HostMatrix<T>& csr) {
  const Count rows = std::ssize(csr.offsets) - 1;
  std::vector<Index> offsets{0};
  for (Count first = 0; first < rows; first += kWarpSize) {
    Count width = 0;
    for (Count row = first; row < std::min(rows, first + kWarpSize); ++row) {
      width = std::max<Count>(width, csr.offsets[row + 1] - csr.offsets[row]);
    }
    const Count end = offsets.back() + width * kWarpSize;
    if (end > 3 * std::ssize(csr.values) || end > std::numeric_limits<Index>::max()) return {};
    offsets.push_back(static_cast<Index>(end));
  }
  std::vector<Index> columns(offsets.back(), -1);
  std::vector<T> values(offsets.back());
#pragma omp parallel for
  for (Count row = 0; row < rows; ++row) {
    Count place = offsets[row / kWarpSize] + row % kWarpSize;
    for (Index e = csr.offsets[row]; e < csr.offsets[row + 1]; ++e, place += kWarpSize) {
      columns[place] = csr.columns[e];
      values[place] = csr.values[e];
    }
  }
  return SlicedEll<T>{Buffer<Index>::from_host(device, offsets),
                      Buffer<Index>::from_host(device, columns),
                      Buffer<T>::from_host(device, values)};
}

}  // namespace

std::string gpu_library_versions() {
  return fmt::format("CUDA {}.{}, cuBLAS {}.{}, cuSPARSE {}.{}, cuSOLVER {}.{}",
                     CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, CUBLAS_VER_MAJOR,
                     CUBLAS_VER_MINOR, CUSPARSE_VER_MAJOR, CUSPARSE_VER_MINOR, CUSOLVER_VER_MAJOR,
                     CUSOLVER_VER_MINOR);
}

double time_with_events(Device& device, const std::function<void()>& enqueue) {
  const auto mark = [&] {
    cudaEvent_t event = nullptr;
    cuda::check(cudaEventCreate(&event), "timing");
    cuda::check(cudaEventRecord(event, CudaDevice::from(device).stream()), "timing");
    return Owned<cudaEvent_t, cudaEventDestroy>(event);
  };
  const auto start = mark();
  enqueue();
  const auto end = mark();
  device.wait();
  float milliseconds = 0;
  cuda::check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "timing");
  return milliseconds / 1e3;
}

std::size_t peak_reserved_bytes(Device& device) {
  return CudaDevice::from(device).peak_reserved_bytes();
}

template <class T>
std::function<void()> cublas_axpy(Device& device, Count n, Count columns, T alpha, const T* x,
                                  T* y) {
  return [=, blas = Blas<T>(device, n)] {
    for (Count j = 0; j < columns; ++j) blas.axpy(alpha, x + j * n, y + j * n);
  };
}

template <class T>
struct CusparsePeer<T>::State {
  struct Variant {
    Owned<cusparseSpMatDescr_t, cusparseDestroySpMat> matrix;
    cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_ALG_DEFAULT;
    Buffer<std::byte> workspace;
    Timing timing{"", std::numeric_limits<double>::infinity()};
  };

  explicit State(const DistMatrix<T>& matrix)
      : comm(matrix.runtime.comm()),
        device(matrix.runtime.device()),
        x(device, matrix.local_columns()),
        y(device, matrix.local_rows()),
        x_vector(describe(x)),
        y_vector(describe(y)),
        handle(open_cusparse(device)) {
    for_each(device, x.size(), FillRandom<T>{1, 0, x.data()});
    y.zero();
  }

  static cusparseDnVecDescr_t describe(Buffer<T>& values) {
    cusparseDnVecDescr_t vector = nullptr;
    check(cusparseCreateDnVec(&vector, values.size(), values.data(), kType<T>));
    return vector;
  }

  /// Computes y = A·x, or runs one step of its preparation.
  template <class Function, class Last>
  void call(Function function, const Variant& variant, Last last) {
    const T one(1);
    const T zero{};
    check(function(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, variant.matrix.get(),
                   x_vector.get(), &zero, y_vector.get(), kType<T>, variant.algorithm, last));
  }
  void multiply(Variant& variant) { call(cusparseSpMV, variant, variant.workspace.data()); }

  void enter(const char* name, cusparseSpMatDescr_t matrix, cusparseSpMVAlg_t algorithm,
             int repeats) {
    Variant variant;
    variant.matrix.reset(matrix);
    variant.algorithm = algorithm;
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, variant, &bytes);
    variant.workspace = Buffer<std::byte>(device, static_cast<Count>(bytes));
#if CUSPARSE_VERSION >= 12300
    call(cusparseSpMV_preprocess, variant, variant.workspace.data());
#endif
    variant.timing = {name, time_kernels(comm, device, repeats, [&] { multiply(variant); })};
    if (variant.timing.seconds < fastest.timing.seconds) fastest = std::move(variant);
  }

  HostCommunicator& comm;
  Device& device;
  Buffer<T> x;
  Buffer<T> y;
  Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> x_vector;
  Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> y_vector;
  SparseHandle handle;
  std::optional<SlicedEll<T>> sliced;
  Variant fastest;
};

template <class T>
CusparsePeer<T>::CusparsePeer(const HostMatrix<T>& matrix, int repeats)
    : state_(std::make_unique<State>(matrix.source)) {
  const CsrView<T> csr = matrix.source.split.local.view();
  const Count columns = matrix.source.local_columns();
  const Count entries = matrix.source.entries;
  for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2})
    state_->enter("cuSPARSE CSR", described(csr, columns).release(), algorithm, repeats);
  auto& sliced = state_->sliced;
  sliced = to_sliced_ell(state_->device, matrix);
  if (!sliced) return;
  cusparseSpMatDescr_t in_slices = nullptr;
  check(cusparseCreateSlicedEll(&in_slices, csr.rows, columns, entries, sliced->values.size(),
                                kWarpSize, sliced->offsets.data(), sliced->columns.data(),
                                sliced->values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_BASE_ZERO, kType<T>));
  state_->enter("cuSPARSE SELL", in_slices, CUSPARSE_SPMV_SELL_ALG1, repeats);
}

template <class T>
CusparsePeer<T>::~CusparsePeer() = default;

template <class T>
Timing CusparsePeer<T>::product_timing() const {
  return state_->fastest.timing;
}

template <class T>
std::vector<T> CusparsePeer<T>::product(const std::vector<T>& x) {
  state_->device.transfer(state_->x.data(), x.data(), state_->x.bytes());
  state_->multiply(state_->fastest);
  return state_->y.to_host();
}

template <class T>
PeerSolution<T> CusparsePeer<T>::cg(const T* inverse_diagonal, double rtol, Count max_iterations) {
  Device& device = state_->device;
  const Count n = state_->y.size();
  const Blas<T> blas(device, n);
  T* p = state_->x.data();
  T* q = state_->y.data();
  Buffer<T> x(device, n);
  Buffer<T> r(device, n);
  x.zero();
  state_->x.zero();
  for_each(device, n, Fill<T>{T(1), r.data()});
  device.wait();

  const Stopwatch clock;
  double squared_residual = blas.dot(r.data(), r.data());
  const double target = rtol * rtol * squared_residual;
  double rho = 1;
  Count iterations = 0;
  for (; squared_residual > target && iterations < max_iterations; ++iterations) {
    const T* z = inverse_diagonal != nullptr ? q : r.data();
    if (inverse_diagonal != nullptr) blas.multiply(inverse_diagonal, r.data(), q);
    const double previous =
        std::exchange(rho, inverse_diagonal != nullptr ? blas.dot(r.data(), z) : squared_residual);
    blas.scale(from_parts<T>(rho / previous, 0), p);
    blas.axpy(T(1), z, p);
    state_->multiply(state_->fastest);
    const T alpha = from_parts<T>(rho / blas.dot(p, q), 0);
    blas.axpy(alpha, p, x.data());
    blas.axpy(-alpha, q, r.data());
    squared_residual = blas.dot(r.data(), r.data());
  }
  return {iterations, clock.seconds(), x.to_host()};
}

#define STRAKE_INSTANTIATE(T)                                                         \
  template std::function<void()> cublas_axpy(Device&, Count, Count, T, const T*, T*); \
  template class CusparsePeer<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::bench
