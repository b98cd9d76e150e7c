#include "kernels/cuda/cuda_device.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <thread>

#include "kernels/cuda/gpus.hpp"
#include "kernels/cuda/small_transfers.hpp"
#include "kernels/fail.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail::cuda {
namespace {

/// Pinned allocations up to one memory page are rounded up to it, so that they can be reused.
constexpr std::size_t kPinnedPage = 4096;

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "inspecting the GPU");
  return properties;
}

cudaStream_t create_stream(int priority) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority),
        "creating a stream");
  return stream;
}

/// Null on a GPU that has no pools, as some virtual ones do not.
cudaMemPool_t create_pool(int ordinal) {
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, ordinal),
        "inspecting the GPU");
  if (has_pools == 0) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "creating a memory pool");
  return pool;
}

std::size_t pool_bytes(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  std::uint64_t bytes = 0;
  if (pool != nullptr)
    check(cudaMemPoolGetAttribute(pool, attribute, &bytes), "inspecting the memory pool");
  return bytes;
}

cudaPointerAttributes attributes_of(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory), "inspecting a pointer");
  return attributes;
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clear it, or the next launch would report it again.
  fail(status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::device,
       "CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}

GpuSurvey survey_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  int current = 0;
  if (status == cudaSuccess && count > 0) check(cudaGetDevice(&current), "finding the GPU");
  if (status == cudaSuccess) return {count, "no GPU is visible", current};
  cudaGetLastError();
  if (status == cudaErrorInsufficientDriver) {
    return {0, "the NVIDIA driver is missing, or older than this build's CUDA"};
  }
  return {0, cudaGetErrorString(status)};
}

std::pair<int, int> runtime_and_driver_versions() {
  std::pair versions(CUDART_VERSION, 0);
  if (cudaDriverGetVersion(&versions.second) != cudaSuccess ||
      cudaRuntimeGetVersion(&versions.first) != cudaSuccess) {
    cudaGetLastError();
    versions.first = CUDART_VERSION;
  }
  return versions;
}

GpuIdentity identify_gpu(int ordinal) {
  GpuIdentity identity{};
  std::memcpy(identity.data(), properties_of(ordinal).uuid.bytes, identity.size());
  return identity;
}

std::unique_ptr<Device> open_gpu(int ordinal) { return std::make_unique<CudaDevice>(ordinal); }

CudaDevice::CudaDevice(int ordinal) : Device(Backend::cuda), ordinal_(ordinal) {
  make_current();
  const cudaDeviceProp properties = properties_of(ordinal);
  name_ = properties.name;
  multiprocessors_ = properties.multiProcessorCount;
  cudaFuncAttributes image{};
  if (probe_kernel_image(image) != cudaSuccess) {
    cudaGetLastError();
    fail(
        ErrorCode::unavailable,
        "this build has no code for the {}; configure it with -DCMAKE_CUDA_ARCHITECTURES={}{}, and "
        "a CUDA that knows that architecture",
        name_, properties.major, properties.minor);
  }
  // Code for an older architecture lacks the wait, even where a newer GPU runs it. Graphs record
  // such launches from CUDA 12.3.
  const auto [runtime, driver] = runtime_and_driver_versions();
  launches_early_ = image.ptxVersion >= 90 && std::min(runtime, driver) >= 12030;

  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "creating a stream");
  streams_[0].reset(create_stream(lowest));
  streams_[1].reset(create_stream(highest));  // A halo must not queue behind the local product.
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  event_.reset(event);
  pool_.reset(create_pool(ordinal));
  // The cache of pinned pages holds at most 64 KiB. It is reserved now, since deallocate must not
  // throw.
  constexpr std::size_t kMostIdlePages = 16;
  idle_pinned_pages_.reserve(kMostIdlePages);

  constexpr std::size_t kScratchBytes =
      ReductionScratch::kPartials * sizeof(double) + ReductionScratch::kGroups * sizeof(unsigned);
  void* memory = nullptr;
  check(cudaMalloc(&memory, kScratchBytes), "allocating scratch memory");
  scratch_memory_.reset(memory);
  check(cudaMemsetAsync(memory, 0, kScratchBytes, stream()), "clearing scratch memory");
  scratch_.partials = static_cast<double*>(memory);
  scratch_.arrivals = reinterpret_cast<unsigned*>(scratch_.partials + ReductionScratch::kPartials);
  check(cudaMallocHost(&memory, kPinnedPage), "allocating scratch memory");
  download_page_.reset(memory);
}

CudaDevice::~CudaDevice() { cudaStreamSynchronize(stream()); }

void CudaDevice::make_current() {
  check(cudaSetDevice(ordinal_), "selecting the GPU");
  // Clear any error that the caller has ignored, or it would be blamed on our next launch.
  cudaGetLastError();
}

void CudaDevice::launch(const void* kernel, dim3 grid, dim3 block, int shared_bytes,
                        void** arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{.gridDim = grid,
                                         .blockDim = block,
                                         .dynamicSmemBytes = static_cast<std::size_t>(shared_bytes),
                                         .stream = stream(),
                                         .attrs = &early,
                                         .numAttrs = launches_early_ ? 1U : 0U};
  check(cudaLaunchKernelExC(&configuration, kernel, arguments), "launching a kernel");
}

std::size_t CudaDevice::peak_reserved_bytes() const {
  return pool_bytes(pool_.get(), cudaMemPoolAttrReservedMemHigh);
}

std::size_t CudaDevice::free_bytes() const {
  std::size_t unreserved = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&unreserved, &total), "inspecting the GPU's memory");
  return unreserved + pool_bytes(pool_.get(), cudaMemPoolAttrReservedMemCurrent) -
         pool_bytes(pool_.get(), cudaMemPoolAttrUsedMemCurrent);
}

bool CudaDevice::can_reach(const void* memory) const {
  const cudaPointerAttributes found = attributes_of(memory);
  return found.type == cudaMemoryTypeDevice ? found.device == ordinal_
                                            : found.type != cudaMemoryTypeUnregistered;
}

bool CudaDevice::host_can_reach(const void* memory) const {
  return attributes_of(memory).type != cudaMemoryTypeDevice;
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes, Stream on) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream(on)), "copying");
}

void CudaDevice::download(void* to, const void* from, std::size_t bytes) {
  if (bytes > kPinnedPage) return transfer(to, from, bytes);
  if (!copy_by_kernel(*this, download_page_.get(), from, bytes))
    copy(download_page_.get(), from, bytes, Stream::main);
  wait();
  std::memcpy(to, download_page_.get(), bytes);
}

void CudaDevice::fill_bytes(void* memory, int byte, std::size_t bytes) {
  if (bytes == 0 || fill_by_kernel(*this, memory, byte, bytes)) return;
  check(cudaMemsetAsync(memory, byte, bytes, stream()), "filling memory");
}

void CudaDevice::order(cudaStream_t leader, cudaStream_t follower) {
  check(cudaEventRecord(event_.get(), leader), "ordering streams");
  check(cudaStreamWaitEvent(follower, event_.get()), "ordering streams");
}

void CudaDevice::order(Stream leader, Stream follower) { order(stream(leader), stream(follower)); }

void CudaDevice::follow(void* callers_stream) {
  order(static_cast<cudaStream_t>(callers_stream), stream());
}

void CudaDevice::lead(void* callers_stream) {
  order(stream(), static_cast<cudaStream_t>(callers_stream));
}

void* CudaDevice::acquire(std::size_t bytes, Placement placement) {
  void* memory = nullptr;
  cudaError_t status = cudaSuccess;
  if (placement == Placement::pooled && pool_) {
    status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream());
  } else if (placement != Placement::pinned) {
    status = cudaMalloc(&memory, bytes);
  } else if (bytes <= kPinnedPage && !idle_pinned_pages_.empty()) {
    memory = idle_pinned_pages_.back().release();
    idle_pinned_pages_.pop_back();
  } else {
    status = cudaMallocHost(&memory, std::max(bytes, kPinnedPage));
  }
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocating");
  return memory;
}

void CudaDevice::deallocate(void* memory, std::size_t bytes, Placement placement) noexcept {
  if (placement == Placement::pooled && pool_) {
    cudaFreeAsync(memory, stream());
  } else if (placement != Placement::pinned) {
    if (placement == Placement::pooled) cudaStreamSynchronize(stream());
    cudaFree(memory);
  } else if (bytes <= kPinnedPage && idle_pinned_pages_.size() < idle_pinned_pages_.capacity()) {
    idle_pinned_pages_.emplace_back(memory);
  } else {
    cudaFreeHost(memory);
  }
}

void CudaDevice::drain(Stream which) {
  if (!watchdog()) return check(cudaStreamSynchronize(stream(which)), "running kernels");
  const Stopwatch waited;
  cudaError_t status = cudaStreamQuery(stream(which));
  for (; status == cudaErrorNotReady; status = cudaStreamQuery(stream(which))) {
    watchdog()(waited.seconds());
    std::this_thread::yield();
  }
  check(status, "running kernels");
}

Recording CudaDevice::capture(const std::function<void()>& enqueue) {
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "recording");
  cudaGraph_t captured = nullptr;
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream(), &captured) == cudaSuccess) cudaGraphDestroy(captured);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(stream(), &captured), "recording");
  const Owned<cudaGraph_t, cudaGraphDestroy> graph(captured);
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiateWithFlags(&instance, captured, cudaGraphInstantiateFlagUseNodePriority),
        "instantiating a graph");
  const std::shared_ptr<CUgraphExec_st> executable(instance, cudaGraphExecDestroy);
  return [executable, on = stream()] {
    check(cudaGraphLaunch(executable.get(), on), "replaying a graph");
  };
}

}  // namespace strake::detail::cuda
