// The GPU's dense linear algebra, through cuBLAS and cuSOLVER.
#include <dlfcn.h>

#include <vector>

#include "kernels/cuda/vendor.hpp"

namespace strake::detail::cuda {
namespace {

/// Loads the library at its first use. Linking to it would cost every run a tenth of a second at
/// start-up, and most runs do no dense work.
template <class Function>
Function* function_in(const char* library, const char* name) {
  void* const loaded = dlopen(library, RTLD_LAZY);
  void* const found = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (found == nullptr)
    fail(ErrorCode::unavailable, "dense work on a GPU needs {}: {}", library, dlerror());
  return reinterpret_cast<Function*>(found);
}

// Two levels of macro are needed, because cuBLAS's function names may themselves be macros.
#define STRAKE_TEXT(word) #word
#define STRAKE_FUNCTION(stem, major, name)                                                 \
  [] {                                                                                     \
    static const auto found = function_in<decltype(name)>(stem STRAKE_TEXT(major), #name); \
    return found;                                                                          \
  }()
#define STRAKE_CUBLAS(name) STRAKE_FUNCTION("libcublas.so.", CUBLAS_VER_MAJOR, name)
#define STRAKE_CUSOLVER(name) STRAKE_FUNCTION("libcusolver.so.", CUSOLVER_VER_MAJOR, name)

template <class T>
class Cusolver final : public DenseLibrary<T> {
 public:
  explicit Cusolver(Device& device) : device_(device) {}

  void subtract_product(Dense<T> a, Dense<T> b, Dense<T> c) override {
    const T one(1);
    const T minus_one(-1);
    check(call_version<T>(
        STRAKE_CUBLAS(cublasSgemm), STRAKE_CUBLAS(cublasDgemm), STRAKE_CUBLAS(cublasCgemm),
        STRAKE_CUBLAS(cublasZgemm), cublas_of(device_), CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.columns,
        a.columns, &minus_one, a.data, a.leading, b.data, b.leading, &one, c.data, c.leading));
  }

  void divide_from_right(Dense<T> a, TriangleKind kind, Dense<T> b) override {
    const T one(1);
    check(call_version<T>(STRAKE_CUBLAS(cublasStrsm), STRAKE_CUBLAS(cublasDtrsm),
                          STRAKE_CUBLAS(cublasCtrsm), STRAKE_CUBLAS(cublasZtrsm),
                          cublas_of(device_), CUBLAS_SIDE_RIGHT, fill_mode(kind), CUBLAS_OP_N,
                          diagonal_type(kind), b.rows, b.columns, &one, a.data, a.leading, b.data,
                          b.leading));
  }

  Index factor(Factorisation kind, Dense<T> a, Count* swaps) override {
    cusolverDnHandle_t handle = cusolver_of(device_);
    const bool is_lu = kind == Factorisation::lu;
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(is_lu ? STRAKE_CUSOLVER(cusolverDnXgetrf_bufferSize)(handle, nullptr, a.rows, a.rows,
                                                               kType<T>, a.data, a.leading,
                                                               kType<T>, &device_bytes, &host_bytes)
                : STRAKE_CUSOLVER(cusolverDnXpotrf_bufferSize)(
                      handle, nullptr, kLower, a.rows, kType<T>, a.data, a.leading, kType<T>,
                      &device_bytes, &host_bytes));
    Buffer<std::byte> on_device(device_, static_cast<Count>(device_bytes));
    std::vector<std::byte> on_host(host_bytes);
    info_ = {device_, 1};
    check(is_lu ? STRAKE_CUSOLVER(cusolverDnXgetrf)(
                      handle, nullptr, a.rows, a.rows, kType<T>, a.data, a.leading, swaps, kType<T>,
                      on_device.data(), device_bytes, on_host.data(), host_bytes, info_.data())
                : STRAKE_CUSOLVER(cusolverDnXpotrf)(
                      handle, nullptr, kLower, a.rows, kType<T>, a.data, a.leading, kType<T>,
                      on_device.data(), device_bytes, on_host.data(), host_bytes, info_.data()));
    return info_.to_host().front();
  }

  void solve(Factorisation kind, Dense<T> factors, const Count* swaps, bool is_adjoint,
             T* b) override {
    cusolverDnHandle_t handle = cusolver_of(device_);
    const Index n = factors.rows;
    const cublasOperation_t adjoint = kIsComplex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
    const cublasOperation_t op = is_adjoint ? adjoint : CUBLAS_OP_N;
    check(kind == Factorisation::lu ? STRAKE_CUSOLVER(cusolverDnXgetrs)(
                                          handle, nullptr, op, n, 1, kType<T>, factors.data,
                                          factors.leading, swaps, kType<T>, b, n, info_.data())
                                    : STRAKE_CUSOLVER(cusolverDnXpotrs)(
                                          handle, nullptr, kLower, n, 1, kType<T>, factors.data,
                                          factors.leading, kType<T>, b, n, info_.data()));
  }

 private:
  static constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;

  Device& device_;
  Buffer<int> info_;
};

}  // namespace

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::device,
       "cuBLAS failed: {}", STRAKE_CUBLAS(cublasGetStatusString)(status));
}

cublasHandle_t cublas_of(Device& device) {
  std::shared_ptr<cublasContext>& kept = CudaDevice::from(device).handles().cublas;
  if (!kept) {
    cublasHandle_t handle = nullptr;
    check(STRAKE_CUBLAS(cublasCreate)(&handle));
    kept.reset(handle, STRAKE_CUBLAS(cublasDestroy));
    check(STRAKE_CUBLAS(cublasSetStream)(handle, CudaDevice::from(device).stream()));
  }
  return kept.get();
}

cusolverDnHandle_t cusolver_of(Device& device) {
  std::shared_ptr<cusolverDnContext>& kept = CudaDevice::from(device).handles().cusolver;
  if (!kept) {
    cusolverDnHandle_t handle = nullptr;
    check(STRAKE_CUSOLVER(cusolverDnCreate)(&handle));
    kept.reset(handle, STRAKE_CUSOLVER(cusolverDnDestroy));
    check(STRAKE_CUSOLVER(cusolverDnSetStream)(handle, CudaDevice::from(device).stream()));
  }
  return kept.get();
}

template <class T>
std::unique_ptr<DenseLibrary<T>> open_cusolver(Device& device) {
  return std::make_unique<Cusolver<T>>(device);
}

#define STRAKE_INSTANTIATE(T) template std::unique_ptr<DenseLibrary<T>> open_cusolver(Device&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail::cuda
