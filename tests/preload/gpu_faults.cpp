// Gives each process's GPU an identity of its own, so that ranks on one card seem to have one each.
// It then makes CUDA or NCCL fail as STRAKE_FAULT says.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nccl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define STRAKE_QUOTED(name) #name
#define STRAKE_REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, STRAKE_QUOTED(name)))

namespace {

bool is_fault(std::string_view name) {
  const char* fault = std::getenv("STRAKE_FAULT");
  return fault != nullptr && fault == name;
}

int own_rank = 0;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  const cudaError_t status = STRAKE_REAL(cudaGetDeviceProperties)(properties, gpu);
  const pid_t process = getpid();
  std::memcpy(properties->uuid.bytes, &process, sizeof(process));
  return status;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  const cudaError_t status = STRAKE_REAL(cudaDeviceGetAttribute)(value, attribute, gpu);
  if (attribute == cudaDevAttrMemoryPoolsSupported && is_fault("no-pools")) *value = 0;
  return status;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return is_fault("no-pools") ? cudaErrorNotSupported
                              : STRAKE_REAL(cudaMemPoolCreate)(pool, properties);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return is_fault("no-code") ? cudaErrorNoKernelImageForDevice
                             : STRAKE_REAL(cudaFuncGetAttributes)(attributes, kernel);
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return is_fault("id") ? ncclSystemError : STRAKE_REAL(ncclGetUniqueId)(id);
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  own_rank = rank;
  if (rank == 1 && is_fault("start")) return ncclUnhandledCudaError;
  return STRAKE_REAL(ncclCommInitRank)(comm, ranks, id, rank);
}

ncclResult_t ncclAllReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  static int calls = 0;
  ++calls;
  if (own_rank == 1 && (is_fault("first-sum") || (is_fault("later-sum") && calls == 5)))
    return ncclUnhandledCudaError;
  return STRAKE_REAL(ncclAllReduce)(in, out, count, type, is_fault("wrong-sum") ? ncclMax : op,
                                    comm, stream);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/// NCCL takes two ranks on one card only if they seem to be on different hosts. With the fault
/// "slices" they do not, as under two slices of MIG.
[[gnu::constructor]] static void pose_as_own_host() {
  if (!is_fault("slices")) setenv("NCCL_HOSTID", std::to_string(getpid()).c_str(), 1);
}
