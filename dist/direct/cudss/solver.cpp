#include "dist/direct/cudss/solver.hpp"

#ifdef STRAKE_WITH_NCCL
#include <nccl.h>
#endif

#include <array>
#include <functional>
#include <numeric>

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

void* allocate(Count size, std::size_t element_bytes) {
  void* memory = nullptr;
  const std::size_t bytes = std::max<Count>(size, 1) * element_bytes;
  if (cudaMalloc(&memory, bytes) == cudaSuccess) return memory;
  cudaGetLastError();
  fail(ErrorCode::out_of_memory,
       "out of memory: the GPU has no room for cuDSS's copy of the matrix");
}

/// cuDSS takes the rows node by node as `sizes` lists them, level after level. That leaves the same
/// fill as the postorder, since nodes of one level are independent.
std::vector<Index> in_level_order(const Dissection& dissection) {
  const std::vector<Index>& sizes = dissection.sizes;
  std::vector<Index> starts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
  std::vector<Index> order(dissection.order.size());
  auto next = dissection.order.begin();
  // Counted back from the root, which is 0, node k has the children 2k + 2 and 2k + 1.
  const std::function<void(std::size_t)> visit = [&](std::size_t k) {
    if (k >= sizes.size()) return;
    visit(2 * k + 2);
    visit(2 * k + 1);
    const std::size_t node = sizes.size() - 1 - k;
    std::copy_n(next, sizes[node], order.begin() + starts[node]);
    next += sizes[node];
  };
  visit(0);
  return order;
}

}  // namespace

CudssSolver::CudssSolver(HostCommunicator& comm, const Shape& shape, int threads)
    : shape_(shape),
      threads_(threads),
      offsets_(allocate(shape.own_rows + 1, sizeof(Index))),
      columns_(allocate(shape.own_entries, sizeof(Index))),
      values_(allocate(shape.own_entries, shape.scalar_bytes)) {
  cudaStream_t stream = nullptr;
  cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream);
  cudssHandle_t handle = nullptr;
  STRAKE_CUDSS(cudssCreate, &handle);
  handle_.reset(handle, STRAKE_CUDSS_FUNCTION(cudssDestroy));
  STRAKE_CUDSS(cudssSetStream, handle, stream);
  STRAKE_CUDSS(cudssSetThreadingLayer, handle, cudss_layer("mtlayer_gomp").c_str());
  if (comm.size() > 1) connect(comm);
  reserve(1);
}

void CudssSolver::reserve(Count width) {
  if (width > capacity_) {
    DeviceArray rhs(allocate(width * shape_.own_rows, shape_.scalar_bytes));
    solution_.reset(allocate(width * shape_.own_rows, shape_.scalar_bytes));
    rhs_ = std::move(rhs);
    capacity_ = width;
    width_ = 0;
  }
  if (std::exchange(width_, width) == width) return;
  b_ = vectors_on(rhs());
  x_ = vectors_on(solution());
}

CudssSolver::~CudssSolver() { cudaStreamSynchronize(stream()); }

void CudssSolver::connect([[maybe_unused]] HostCommunicator& comm) {
#ifdef STRAKE_WITH_NCCL
  const auto check = [](ncclResult_t status) {
    if (status != ncclSuccess)
      fail(ErrorCode::communication, "NCCL failed for cuDSS: {}", ncclGetErrorString(status));
  };
  STRAKE_CUDSS(cudssSetCommLayer, handle_.get(), cudss_layer("commlayer_nccl").c_str());
  ncclUniqueId id{};
  if (comm.rank() == 0) check(ncclGetUniqueId(&id));
  // Aborting frees a communicator without waiting for the other ranks.
  const auto release = [](const ncclComm_t* held) {
    if (*held != nullptr) ncclCommAbort(*held);
    delete held;
  };
  const std::shared_ptr<ncclComm_t> own(new ncclComm_t(nullptr), release);
  check(ncclCommInitRank(own.get(), comm.size(), comm.broadcast(id), comm.rank()));
  communicator_ = own;
#else
  fail(ErrorCode::unavailable, "cuDSS needs NCCL on several ranks");
#endif
}

auto CudssSolver::adopt(cudssMatrix_t matrix) const -> Owned<cudssMatrix_t> {
  Owned<cudssMatrix_t> owned(matrix, STRAKE_CUDSS_FUNCTION(cudssMatrixDestroy));
  if (communicator_) {
    STRAKE_CUDSS(cudssMatrixSetDistributionRow1d, matrix, shape_.first_row,
                 shape_.first_row + shape_.own_rows - 1);
  }
  return owned;
}

auto CudssSolver::vectors_on(void* values) const -> Owned<cudssMatrix_t> {
  cudssMatrix_t vector = nullptr;
  STRAKE_CUDSS(cudssMatrixCreateDn, &vector, shape_.order, width_, shape_.order, values,
               shape_.type, CUDSS_LAYOUT_COL_MAJOR);
  return adopt(vector);
}

template <class V>
void CudssSolver::configure(cudssConfigParam_t name, V value) {
  STRAKE_CUDSS(cudssConfigSet, config_.get(), name, &value, sizeof(V));
}

template <class V>
V CudssSolver::query(cudssDataParam_t name) const {
  V value{};
  std::size_t written = 0;
  STRAKE_CUDSS(cudssDataGet, handle_.get(), data_.get(), name, &value, sizeof(V), &written);
  return value;
}

void CudssSolver::execute(int phase) {
  STRAKE_CUDSS(cudssExecute, handle_.get(), phase, config_.get(), data_.get(), matrix_.get(),
               x_.get(), b_.get());
}

void CudssSolver::analyse(cudssMatrixType_t kind, const Dissection& dissection,
                          std::optional<std::size_t> device_bytes) {
  data_.reset();
  cudssHandle_t handle = handle_.get();
  cudssData_t data = nullptr;
  STRAKE_CUDSS(cudssDataCreate, handle, &data);
  data_.reset(data, [handle, destroy = STRAKE_CUDSS_FUNCTION(cudssDataDestroy)](cudssData_t held) {
    destroy(handle, held);
  });
  cudssConfig_t config = nullptr;
  STRAKE_CUDSS(cudssConfigCreate, &config);
  config_.reset(config, STRAKE_CUDSS_FUNCTION(cudssConfigDestroy));
  cudssMatrix_t matrix = nullptr;
  STRAKE_CUDSS(cudssMatrixCreateCsr, &matrix, shape_.order, shape_.order, shape_.entries, offsets(),
               nullptr, columns(), values(), CUDA_R_32I, shape_.type, kind, CUDSS_MVIEW_FULL,
               CUDSS_BASE_ZERO);
  matrix_ = adopt(matrix);

  configure(CUDSS_CONFIG_HOST_NTHREADS, threads_);
  if (device_bytes) configure(CUDSS_CONFIG_HYBRID_MODE, 1);
  // Its deterministic mode stays off, since version 0.7.1 then hangs or crashes on small matrices.
  if (communicator_)
    STRAKE_CUDSS(cudssDataSet, handle, data, CUDSS_DATA_COMM, communicator_.get(), sizeof(void*));
  if (!dissection.sizes.empty()) {
    const auto give = [&](cudssDataParam_t name, std::vector<Index> values) {
      STRAKE_CUDSS(cudssDataSet, handle, data, name, values.data(), values.size() * sizeof(Index));
    };
    give(CUDSS_DATA_USER_PERM, in_level_order(dissection));
    give(CUDSS_DATA_USER_ELIMINATION_TREE, dissection.sizes);
  }
  execute(CUDSS_PHASE_ANALYSIS);
  if (device_bytes)
    configure(CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, static_cast<std::int64_t>(*device_bytes));
}

auto CudssSolver::memory() const -> Memory {
  // The list has the lasting and the peak need on the device, the same on the host, and these two.
  const auto bytes = query<std::array<std::int64_t, 16>>(CUDSS_DATA_MEMORY_ESTIMATES);
  return {static_cast<std::size_t>(bytes[1]), static_cast<std::size_t>(bytes[4]),
          static_cast<std::size_t>(bytes[5])};
}

Count CudssSolver::factor_entries() const { return query<std::int64_t>(CUDSS_DATA_LU_NNZ); }

bool CudssSolver::factorise() {
  int info = 0;  // It would otherwise keep the failure of earlier values.
  STRAKE_CUDSS(cudssDataSet, handle_.get(), data_.get(), CUDSS_DATA_INFO, &info, sizeof(info));
  execute(CUDSS_PHASE_FACTORIZATION);
  return query<int>(CUDSS_DATA_INFO) == 0;
}

}  // namespace strake::detail
